# cwsearch_fuzzer(NAME modules...)
# Makes the libFuzzer program fuzz_NAME from NAME.cpp.
function(cwsearch_fuzzer name)
  list(TRANSFORM ARGN PREPEND cwsearch_ OUTPUT_VARIABLE modules)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${modules} -fsanitize=fuzzer)
endfunction()

cwsearch_fuzzer(sft sft)
cwsearch_fuzzer(ephemeris physics)
cwsearch_fuzzer(result results)
cwsearch_fuzzer(report report)
cwsearch_fuzzer(checkpoint checkpoint)
cwsearch_fuzzer(table support)
