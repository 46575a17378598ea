    <app_version>
        <app_name>$app_name</app_name>
        <version_num>$version_number</version_num>
        <platform>$platform</platform>
        <api_version>$api_version</api_version>
$resources
$file_refs
    </app_version>
