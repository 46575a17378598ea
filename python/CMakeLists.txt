# The Python package, as the install component "python". Its folder also holds the library and the programs, because
# the library and cwsearch look for the GPU back ends beside themselves.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
set(CMAKE_UNITY_BUILD OFF)  # For nanobind's own sources
nanobind_add_module(cwsearch_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN cwsearch ${sources})
set_target_properties(cwsearch_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN UNITY_BUILD ON)
target_link_libraries(cwsearch_python PRIVATE cwsearch::cwsearch cwsearch_settings)
# RUNPATH would hide the interpreter's own RPATH. A conda Python would then load the system's libstdc++, which may be too
# old for packages that it imports later, such as LALSuite.
target_link_options(cwsearch_python PRIVATE LINKER:--disable-new-dtags)
add_dependencies(cwsearch_python cwsearch)

set(in_package DESTINATION cwsearch COMPONENT python EXCLUDE_FROM_ALL)
foreach(target cwsearch_python cwsearch cwsearch-cuda cwsearch-opencl)
  if(TARGET ${target})
    install(TARGETS ${target} ${in_package})
  endif()
endforeach()
# A wheel holds no symbolic links, so the library itself takes the name by which it is loaded.
install(TARGETS cwsearch_library LIBRARY ${in_package} NAMELINK_SKIP)
install(CODE [[
  set(package "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/cwsearch")
  file(RENAME "${package}/$<TARGET_FILE_NAME:cwsearch_library>" "${package}/$<TARGET_SONAME_FILE_NAME:cwsearch_library>")
  ]] COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY cwsearch/ ${PROJECT_SOURCE_DIR}/data/demo ${in_package} PATTERN __pycache__ EXCLUDE)

if(CWSEARCH_TESTS)
  add_test(NAME python COMMAND ${PROJECT_SOURCE_DIR}/tests/python/installed.sh ${PROJECT_BINARY_DIR} ${Python_EXECUTABLE})
  set_tests_properties(python PROPERTIES TIMEOUT 600)
endif()
