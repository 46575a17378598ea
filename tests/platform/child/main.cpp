// The child of test_platform. With arguments it does what the first says. Without, it follows its parent's orders.
#include "platform/environment.hpp"
#include "platform/process.hpp"
#include "support/files.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace {

using namespace cwsearch;

[[noreturn]] void hang() {
    for (;;) sleep_briefly(0.01);
}

void follow_orders(Channel& channel) {
    for (char order = 0;;) {
        channel.receive(std::as_writable_bytes(std::span(&order, 1)));
        if (order == 'e') {  // Echo 3 MB, and the inbox
            std::vector<std::byte> bytes(3'000'000);
            channel.receive(bytes);
            std::ranges::copy(channel.inbox(), channel.outbox().begin());
            channel.send(bytes);
        } else if (order == 'l') {  // Hold a lock, say so, and hang
            const FileLock lock("held");
            channel.send(std::as_bytes(std::span(&order, 1)));
            hang();
        } else if (order == 'c') {
            std::fputs("first words\nlast words\n", stderr);
            std::fflush(stderr);
            __builtin_trap();
        }
    }
}

}  // namespace

int main(int argc, char** argv) try {
    if (Channel channel; channel.attach_to_parent()) follow_orders(channel);
    const std::vector<std::string> words = start_program(argc, argv);
    if (words.at(0) == "print") {
        for (const std::string& word : words) std::printf("<%s>", word.c_str());
        return 0;
    }
    // It is ended with a child that hangs, and with a file half written.
    ChildProcess child(executable_path());
    char order = 'l';
    child.channel().send(std::as_bytes(std::span(&order, 1)));
    child.channel().receive(std::as_writable_bytes(std::span(&order, 1)));
    AtomicFile file("kept");
    file.write("half");
    std::ofstream("ready").close();
    hang();
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
