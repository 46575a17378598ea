// This process and its children: their channel, use of the machine, signals and locks.
#pragma once

#include "platform/file.hpp"
#include "platform/subprocess.hpp"

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

namespace cwsearch {

/// The other end has gone, or has not answered in time.
class ChannelBroken : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A stream of bytes both ways between a parent and its child.
class Channel {
public:
    /// Called every 100 ms of a wait with the seconds waited so far, less any for which this process was stopped or the
    /// machine asleep. It throws to end the wait.
    using Waiting = std::function<void(double seconds)>;
    static constexpr int tick_milliseconds = 100;
    /// Of the outbox and the inbox each, unless the system allows less.
    static constexpr std::size_t box_bytes = 4 << 20;

    Channel() = default;
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel();

    void send(std::span<const std::byte> bytes, const Waiting& waiting = {}) const;
    void receive(std::span<std::byte> bytes, const Waiting& waiting = {});

    /// One end's outbox is the other's inbox: shared memory, which spares large values the way through the stream.
    std::span<std::byte> outbox() const { return half(in_parent_); }
    std::span<const std::byte> inbox() const { return half(!in_parent_); }

    /// In a ChildProcess: connects to the parent. False if it has no such parent.
    bool attach_to_parent();

private:
    friend class ChildProcess;
    std::span<std::byte> half(bool first) const {
        return shared_.subspan(first ? 0 : shared_.size() / 2, shared_.size() / 2);
    }
    void share(const File& memory, bool in_parent);
    /// If not empty, it is called at each tick of a wait.
    using Tick = std::function<void()>;
    /// Both wait until they can move some bytes, and return how many.
    std::size_t send_some(std::span<const std::byte> bytes, const Tick& tick) const;
    std::size_t receive_some(std::span<std::byte> bytes, const Tick& tick) const;

    File stream_;
    std::span<std::byte> shared_;
    bool in_parent_ = false;
    /// Bytes are read ahead, so that small values take no system call each.
    std::array<std::byte, 16 << 10> buffer_{};
    std::span<const std::byte> unread_;
};

/// A Subprocess with a channel to it. Signals that stop a job pass it by, so that the parent decides what follows.
class ChildProcess {
public:
    explicit ChildProcess(const std::filesystem::path& program);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    Channel& channel() { return channel_; }

    /// Gives the child a moment to end by itself, then kills it.
    Subprocess::Ending end();

private:
    void start(const std::filesystem::path& program);

    Channel channel_;
    std::optional<Subprocess> process_;
};

/// In a ChildProcess: what `action` prints to standard output or error.
std::string printed_during(const std::function<void()>& action);

/// For a few microseconds or milliseconds, which the standard library cannot do on Windows.
void sleep_briefly(double seconds);

/// The CPU time of all ChildProcesses so far, running or ended.
double child_cpu_seconds();
double own_cpu_seconds();
std::uint64_t resident_bytes();
std::uint64_t peak_resident_bytes();
std::uint64_t physical_memory_bytes();
std::filesystem::path executable_path();
/// Of the file that holds this code: the shared library, or else the executable.
std::filesystem::path module_path();
bool errors_go_to_terminal();

/// From now on SIGINT, SIGTERM, SIGHUP and SIGXCPU only set a flag, and a write past the file size limit only fails.
/// On Windows the signals are Ctrl-C, Ctrl-Break, closing the console and shutting down.
void catch_stop_signals();
bool stop_signalled();
/// For a program, before it catches the signals: if it still runs 5 s after one, as when a pipe blocks it, it exits
/// with code 6.
void enforce_stop_signals();

/// While one lives, those 5 s become a minute.
class UnsavedWork {
public:
    UnsavedWork();
    UnsavedWork(const UnsavedWork&) = delete;
    UnsavedWork& operator=(const UnsavedWork&) = delete;
    ~UnsavedWork();
};

/// Keeps other processes from taking the same lock. The file is removed with this object.
class FileLock {
public:
    /// Fails if another process holds the lock.
    explicit FileLock(std::filesystem::path path);
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;
    ~FileLock();

private:
    /// False if another process holds it.
    bool try_to_lock();

    std::filesystem::path path_;
    File file_;
};

}  // namespace cwsearch
