#include "platform/posix/system_call.hpp"
#include "platform/process.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cwsearch {

bool FileLock::try_to_lock() {
    for (;;) {
        file_ = File(posix::checked(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)));
        // Some cluster file systems have no locks. Files still appear whole there.
        if (::flock(posix::descriptor(file_), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
        // The last holder may have removed the file between the opening and the locking.
        struct stat held {};
        if (::fstat(posix::descriptor(file_), &held) != 0 || held.st_nlink > 0) return true;
    }
}

FileLock::~FileLock() { ::unlink(path_.c_str()); }

}  // namespace cwsearch
