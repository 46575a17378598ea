<version>
    <api_version>$api_version</api_version>
$files
</version>
