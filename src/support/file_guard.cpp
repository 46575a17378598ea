#include "support/file_guard.hpp"

#include "platform/file_system.hpp"
#include "support/fail.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <utility>

namespace cwsearch {

struct NotedFile {
    std::string path;
    std::string what;
};
using NotedFiles = std::map<FileIdentity, NotedFile>;

namespace {

/// Only an existing, regular file has contents to lose.
std::optional<FileIdentity> identity_of(const std::filesystem::path& path) {
    std::error_code error;
    const FileFacts facts = file_facts(path, error);
    if (error || !facts.is_regular) return std::nullopt;
    return facts.identity;
}

/// A command may change its working folder.
std::string lasting_name(const std::filesystem::path& path) {
    std::error_code ignored;
    return absolute(path, ignored).string();
}

/// A file that has gone since it was noted may have left its number to a new one.
const NotedFile* find_noted(const NotedFiles& files, FileIdentity identity) {
    const auto found = files.find(identity);
    return found != files.end() && identity_of(found->second.path) == identity ? &found->second : nullptr;
}

[[noreturn]] void refuse_overlap(const NotedFile& input, const std::string& output) {
    fail(ExitCode::usage, "writing '{}' would replace an input, the {} '{}'. Give the output another name.", output,
         input.what, input.path);
}

thread_local std::shared_ptr<FileGuard::Record> thread_record;

}  // namespace

struct FileGuard::Record {
    std::mutex mutex;
    NotedFiles inputs;
    NotedFiles outputs;
};

std::shared_ptr<FileGuard::Record> FileGuard::current() { return thread_record; }

FileGuard::FileGuard() : FileGuard(thread_record ? thread_record : std::make_shared<Record>()) {}
FileGuard::FileGuard(std::shared_ptr<Record> record) : outer_(std::exchange(thread_record, std::move(record))) {}
FileGuard::~FileGuard() { thread_record = std::move(outer_); }

void note_input(const std::filesystem::path& path, std::string_view what) {
    const std::optional<FileIdentity> identity = thread_record ? identity_of(path) : std::nullopt;
    if (!identity) return;
    const std::lock_guard lock(thread_record->mutex);
    const NotedFile& input = thread_record->inputs[*identity] = {lasting_name(path), std::string(what)};
    if (const NotedFile* output = find_noted(thread_record->outputs, *identity)) refuse_overlap(input, output->path);
}

void note_output(const std::filesystem::path& path) {
    const std::optional<FileIdentity> identity = thread_record ? identity_of(path) : std::nullopt;
    if (!identity) return;
    const std::lock_guard lock(thread_record->mutex);
    if (const NotedFile* input = find_noted(thread_record->inputs, *identity)) refuse_overlap(*input, path.string());
    thread_record->outputs[*identity] = {lasting_name(path), {}};
}

}  // namespace cwsearch
