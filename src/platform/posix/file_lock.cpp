#include "platform/process.hpp"

#include "support/fail.hpp"
#include "support/file_guard.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace cwsearch {

FileLock::FileLock(std::filesystem::path path) : path_(std::move(path)) {
    note_output(path_);
    for (;;) {
        const int number = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (number < 0)
            fail(ExitCode::output, "cannot write '{}': {}. Choose a writable folder.", path_.string(),
                 std::strerror(errno));
        file_ = File(number);
        // Some cluster file systems have no locks. Files still appear whole there.
        if (::flock(number, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            fail(ExitCode::output,
                 "another search is running with the same output, and holds '{}'. Wait for it, or "
                 "choose other file names.",
                 path_.string());
        // The last holder may have removed the file between the opening and the locking.
        struct stat held {};
        if (::fstat(number, &held) != 0 || held.st_nlink > 0) return;
    }
}

FileLock::~FileLock() { ::unlink(path_.c_str()); }

}  // namespace cwsearch
