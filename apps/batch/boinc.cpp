#include "batch/sft_bands.hpp"

#include <fmt/format.h>

namespace cwsearch {

namespace {

/// BOINC measures work by the Whetstone benchmark, in which a core of today makes about this many operations a second.
constexpr double whetstone_flops = 5e9;
/// A unit is aborted only at this many times its estimate, since a GPU's rated speed is far above its use.
constexpr double fpops_margin = 1e4;

/// It sets the limits on results, since by default one failed or forged result ends a unit for good.
constexpr std::string_view boinc_input_template = R"(<input_template>
{infos}    <workunit>
{references}        <rsc_fpops_est>{fpops:.3g}</rsc_fpops_est>
        <rsc_fpops_bound>{bound:.3g}</rsc_fpops_bound>
        <rsc_memory_bound>{memory:.0f}</rsc_memory_bound>
        <rsc_disk_bound>{disk:.0f}</rsc_disk_bound>
        <min_quorum>2</min_quorum>
        <target_nresults>2</target_nresults>
        <max_error_results>6</max_error_results>
        <max_success_results>6</max_success_results>
        <max_total_results>12</max_total_results>
    </workunit>
</input_template>
)";

constexpr std::string_view boinc_output_template = R"(<output_template>
    <file_info>
        <name><OUTFILE_0/></name>
        <generated_locally/>
        <upload_when_present/>
        <max_nbytes>{:.0f}</max_nbytes>
        <url><UPLOAD_URL/></url>
    </file_info>
    <result>
        <file_ref>
            <file_name><OUTFILE_0/></file_name>
            <open_name>shard</open_name>
        </file_ref>
    </result>
</output_template>
)";

constexpr std::string_view boinc_submission = R"sh(#!/bin/sh
# Run it in the BOINC project's folder. Arguments go to create_work, as in: submit.sh --appname other
# cwsearch_assimilate puts each unit's canonical result in shards/. When all are there, run merge.sh.
set -e
campaign=$(dirname "$0")
app=cwsearch
previous=
for word; do
    [ "$previous" != --appname ] || app=$word
    previous=$word
done

mkdir -p cwsearch_results
if ! [ cwsearch_results/{0} -ef "$campaign/shards" ] && ! ln -sT "$(realpath "$campaign/shards")" cwsearch_results/{0}; then
    echo "This project has had a campaign called {0}. Run cwsearch split again with another --name." >&2
    exit 1
fi
# Results of two releases may not be comparable, so the units keep to the newest one of today: 123 for apps/APP/1.23.
version=$(ls "apps/$app" | awk -F. '100 * $1 + $2 > most {{ most = 100 * $1 + $2 }} END {{ print most + 0 }}')
cp "$campaign"/templates/* templates
bin/stage_file --copy "$campaign/download"
bin/create_work --appname cwsearch --app_version_num "$version" \
    --wu_template templates/{0}_in --result_template templates/{0}_out "$@" --stdin <"$campaign/units.txt"
)sh";

}  // namespace

void write_boinc_campaign(const Campaign& campaign, const Problem& problem, const JobInputs& files) {
    using fmt::arg;
    const JobNeeds& needs = campaign.needs;
    // A project has one name space for all of its files.
    const auto band_file = [&](std::size_t band, const std::string& name) {
        return fmt::format("{}_band{}_{}", campaign.name, band, name);
    };
    const SftBands bands = write_sft_bands(campaign, problem, [&](std::size_t band, const std::string& name) {
        return "download/" + band_file(band, name);
    });

    std::string infos;
    std::string references;
    int number = 0;
    const auto declare = [&](const std::string& name) {
        // Units share their inputs, which must outlast the first unit to finish.
        infos += fmt::format("    <file_info><number>{}</number><no_delete/></file_info>\n", number);
        references += fmt::format(
            "        <file_ref><file_number>{}</file_number><open_name>{}</open_name></file_ref>\n", number++, name);
    };
    double disk_bytes = bands.most_bytes + needs.written_bytes();
    std::string common_files;
    for (const auto& [name, bytes] : files) {
        campaign.write(fmt::format("download/{}_{}", campaign.name, name), bytes);
        common_files += fmt::format(" {}_{}", campaign.name, name);
        disk_bytes += static_cast<double>(bytes.size());
        declare(name);
    }
    const std::vector<Detector>& detectors = problem.plan().observation().detectors;
    for (const Detector detector : detectors) declare(sft_file_name(detector));

    std::string units;
    for (std::uint64_t job = 0; job < campaign.jobs; ++job) {
        units +=
            fmt::format(R"(--wu_name {0}_{1} --command_line "{2} @search.cfg --shard={1}/{3} --shard-file=shard"{4})",
                        campaign.name, job, campaign.verb, campaign.jobs, common_files);
        for (const Detector detector : detectors)
            units.append(" ").append(band_file(bands.of_job[job], sft_file_name(detector)));
        units += '\n';
    }
    campaign.write("units.txt", units);
    // The slot also holds the application's libraries and the GPU's compiled kernels.
    constexpr double application_bytes = 100 << 20;
    const double fpops = (needs.core_seconds + 1) * whetstone_flops;
    campaign.write(fmt::format("templates/{}_in", campaign.name),
                   fmt::format(boinc_input_template, arg("infos", infos), arg("references", references),
                               arg("fpops", fpops), arg("bound", fpops * fpops_margin), arg("memory", needs.host_bytes),
                               arg("disk", disk_bytes + application_bytes)));
    campaign.write(fmt::format("templates/{}_out", campaign.name),
                   fmt::format(boinc_output_template, needs.shard_bytes));
    campaign.write_script("merge.sh", campaign.merge_script());
    campaign.write_script("submit.sh", fmt::format(boinc_submission, campaign.name));
}

}  // namespace cwsearch
