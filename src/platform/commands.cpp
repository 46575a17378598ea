#include "platform/commands.hpp"

#include "platform/process.hpp"
#include "support/fail.hpp"
#include "support/stopwatch.hpp"

#include <map>

namespace cwsearch {

std::vector<CommandResult> run_together(const std::filesystem::path& program,
                                        const std::vector<std::vector<std::string>>& argument_lists,
                                        const std::filesystem::path& folder,
                                        const std::function<void()>& check_cancel) {
    const Stopwatch clock;
    std::vector<CommandResult> results(argument_lists.size());
    std::map<std::size_t, Subprocess> running;
    try {
        for (std::size_t index = 0; index < results.size(); ++index)
            running.emplace(index, Subprocess::Command{program, argument_lists[index], folder});
    } catch (const std::system_error& error) {
        fail(ExitCode::internal, "cannot start '{}': {}.", program.string(), error.code().message());
    }
    for (; !running.empty(); check_cancel()) {
        sleep_briefly(0.002);
        for (auto command = running.begin(); command != running.end();) {
            const std::optional<Subprocess::Ending> ending = command->second.wait(0);
            if (ending)
                results[command->first] = {ending->succeeded, clock.seconds(),
                                           ending->crashed ? ending->how : ending->last_line};
            command = ending ? running.erase(command) : std::next(command);
        }
    }
    return results;
}

}  // namespace cwsearch
