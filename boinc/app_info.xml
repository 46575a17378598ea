<app_info>
    <app>
        <name>$app_name</name>
        <user_friendly_name>Search for continuous gravitational waves</user_friendly_name>
    </app>
$files
$versions
</app_info>
