set(CWSEARCH_BACKEND_DIR ${CMAKE_INSTALL_LIBEXECDIR}/cwsearch)

# Include paths and warnings of all of the project's own code.
add_library(cwsearch_settings INTERFACE)
target_include_directories(cwsearch_settings INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/apps ${PROJECT_SOURCE_DIR})
target_compile_definitions(cwsearch_settings INTERFACE CWSEARCH_VERSION="${PROJECT_VERSION}")
target_compile_options(cwsearch_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-fno-math-errno>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${CWSEARCH_WERROR}>>:-Werror>")
target_link_libraries(cwsearch_settings INTERFACE fmt::fmt Threads::Threads)

# The folder of src/platform to build.
set(CWSEARCH_SYSTEM posix)
if(WIN32)
  set(CWSEARCH_SYSTEM windows)
  enable_language(RC)
  target_compile_definitions(cwsearch_settings INTERFACE _WIN32_WINNT=0x0A00 _USE_MATH_DEFINES)
  target_compile_options(cwsearch_settings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
  # Each program gets the manifest, our mends of thread_local and of paths, and as much stack as on Linux.
  add_library(cwsearch_manifest OBJECT src/platform/windows/program.rc)
  target_link_libraries(cwsearch_settings INTERFACE $<TARGET_OBJECTS:cwsearch_manifest> cwsearch_manifest)
  target_link_options(cwsearch_settings INTERFACE LINKER:--undefined,__cxa_thread_atexit
    LINKER:--wrap,mbrtowc LINKER:--undefined,__wrap_mbrtowc LINKER:--stack,8388608)
endif()

# cwsearch_module(NAME [FOLDER dir] [USES modules...] [LIBRARIES targets...])
# Makes the static library cwsearch_NAME from the sources in a folder, by default the one called NAME.
function(cwsearch_module name)
  cmake_parse_arguments(MODULE "" FOLDER "USES;LIBRARIES" ${ARGN})
  if(NOT MODULE_FOLDER)
    set(MODULE_FOLDER ${name})
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${MODULE_FOLDER}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM MODULE_USES PREPEND cwsearch_)
  add_library(cwsearch_${name} STATIC ${sources})
  target_link_libraries(cwsearch_${name} PUBLIC cwsearch_settings ${MODULE_USES} PRIVATE ${MODULE_LIBRARIES})
endfunction()

# cwsearch_vector_loops(TARGET SOURCES...)
# Marks sources that Highway compiles once for each instruction set.
function(cwsearch_vector_loops target)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "-O3;-fno-trapping-math;-fopenmp-simd;-ffp-contract=fast"
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR)")
  target_link_libraries(${target} PRIVATE PkgConfig::hwy)
endfunction()

# cwsearch_backend(NAME)
# Makes the program cwsearch-NAME, in which a search runs that vendor's driver, from the folder backend/NAME.
function(cwsearch_backend name)
  file(GLOB sources CONFIGURE_DEPENDS backend/${name}/*.cpp backend/${name}/*.cu)
  add_executable(cwsearch-${name} ${sources})
  target_link_libraries(cwsearch-${name} PRIVATE cwsearch_gpu)
  install(TARGETS cwsearch-${name} DESTINATION ${CWSEARCH_BACKEND_DIR})
endfunction()

# cwsearch_embed(TARGET SYMBOL FILE)
# Links the bytes of FILE into TARGET, as `extern "C" const char SYMBOL[], SYMBOL_end[]`. A zero byte follows them.
function(cwsearch_embed target symbol file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  if(WIN32)
    set(enter [[.section .rdata,\"dr\"]])
    set(leave .text)
  else()
    set(enter ".pushsection .rodata\\n.hidden ${symbol}, ${symbol}_end")
    set(leave .popsection)
  endif()
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
__asm__("@enter@\n.balign 16\n.global @symbol@, @symbol@_end\n"
        "@symbol@: .incbin \"@file@\"\n@symbol@_end: .byte 0\n@leave@");
]])
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
