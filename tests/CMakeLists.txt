find_package(Catch2 REQUIRED)

cwsearch_module(test_support FOLDER support USES support)
target_include_directories(cwsearch_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(cwsearch_test_support PUBLIC
  CWSEARCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}" CWSEARCH_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(cwsearch_test_support PUBLIC Catch2::Catch2)
target_compile_options(cwsearch_test_support PUBLIC -O1)

add_library(cwsearch_test_main STATIC support/main.cpp)
target_compile_options(cwsearch_test_main PRIVATE -O0)
target_link_libraries(cwsearch_test_main PUBLIC Catch2::Catch2)

# cwsearch_tests(NAME USES modules...)
# Makes the program test_NAME from the folder NAME, and registers it with CTest.
# Tests that run the executable name the module cli, which has it built first.
function(cwsearch_tests name)
  cmake_parse_arguments(TESTS "" "" USES ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(TRANSFORM TESTS_USES PREPEND cwsearch_)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(test_${name} PRIVATE cwsearch_test_main cwsearch_test_support ${TESTS_USES})
  if(cwsearch_cli IN_LIST TESTS_USES)
    add_dependencies(test_${name} cwsearch)
  endif()
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

cwsearch_module(reference USES sft timing)
target_include_directories(cwsearch_reference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

cwsearch_tests(timing USES reference)
target_link_libraries(test_timing PRIVATE ZLIB::ZLIB)
cwsearch_tests(sky USES sky)
cwsearch_tests(text USES support)
cwsearch_tests(sft USES sft)
cwsearch_tests(cli USES cli)
cwsearch_tests(simulate USES simulate cli)
cwsearch_tests(report USES report cli)
target_link_libraries(test_report PRIVATE PkgConfig::gsl)
cwsearch_tests(plan USES load simulate)
cwsearch_tests(search USES cli)

# One body of tests serves every back end. A back end without a device reports a skip.
cwsearch_tests(engine USES search reference)
add_dependencies(test_engine cwsearch)
foreach(backend opencl cuda)
  add_test(NAME engine_${backend} COMMAND test_engine)
  set_tests_properties(engine_${backend} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT "CWSEARCH_TEST_BACKEND=${backend};CWSEARCH_BACKEND_DIR=${PROJECT_BINARY_DIR}")
endforeach()
cwsearch_tests(coherent USES cli)
cwsearch_tests(real_data USES cli reference)

cwsearch_tests(checkpoint USES cli)
add_library(signal_at_call MODULE checkpoint/faults/signal_at_call.c)
target_link_libraries(signal_at_call PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(test_checkpoint signal_at_call)
target_compile_definitions(test_checkpoint PRIVATE CWSEARCH_SIGNAL_AT_CALL="$<TARGET_FILE:signal_at_call>")

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME compare COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compare/compare_test.py ${PROJECT_BINARY_DIR})
if(TARGET cwsearch-boinc)
  add_test(NAME boinc COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/boinc/client_test.py ${PROJECT_BINARY_DIR})
  set_tests_properties(boinc PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()

cwsearch_tests(cluster USES cli library reference)
add_test(NAME mpi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cluster/mpi.sh $<TARGET_FILE:cwsearch>)
set_tests_properties(mpi PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
# Packages are not made of sanitized code, which neither qemu nor a plain program can load.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/installed.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(installed PROPERTIES TIMEOUT 600)
endif()
