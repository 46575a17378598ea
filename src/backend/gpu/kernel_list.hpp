#pragma once

namespace cwsearch {

/// Each kernel, as `action(name)`. In kernels/ it is called cw_name.
#define CW_FOR_EACH_KERNEL(action)                                                                                     \
    action(lay_tables) action(find_responses) action(resample) action(block_series) action(two_f) action(joint_two_f)  \
        action(cut_blocks) action(keep_series) action(swap_tasks) action(pool) action(select) action(encode_rows)      \
            action(sum_nodes) action(screen) action(direct) action(transform_only) action(chords) action(windows)

#define CW_ENUMERATOR(name) name,
enum class Kernel { CW_FOR_EACH_KERNEL(CW_ENUMERATOR) };
#undef CW_ENUMERATOR

}  // namespace cwsearch
