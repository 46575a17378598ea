// Runs a search on the SFTs of this folder through the library, for sweep.py: through_library VERB OPTIONS...
#include <cwsearch/search.hpp>

#include <cstdio>

int main(int count, char** arguments) try {
    const cwsearch::SearchPlan plan(cwsearch::Sfts("*.sft"), {arguments + 1, arguments + count});
    std::printf("%zu candidates\n", plan.run().front().rows());
} catch (const cwsearch::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return static_cast<int>(error.code());
}
