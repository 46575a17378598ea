# Builds for any x86-64 Linux with glibc 2.28 or later. The environment's CWSEARCH_SYSROOT names a folder with the
# libraries and conda-forge's compilers, as scripts/static_libraries.sh makes it.
set(CWSEARCH_SYSROOT $ENV{CWSEARCH_SYSROOT} CACHE PATH "The folder with the libraries and compilers")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CWSEARCH_SYSROOT)
if(NOT IS_DIRECTORY "${CWSEARCH_SYSROOT}/tools")
  message(FATAL_ERROR "Set CWSEARCH_SYSROOT to the folder that scripts/static_libraries.sh made.")
endif()
set(CMAKE_C_COMPILER ${CWSEARCH_SYSROOT}/tools/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${CWSEARCH_SYSROOT}/tools/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CUDA_COMPILER ${CWSEARCH_SYSROOT}/tools/bin/nvcc)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-static-libstdc++ -pthread")
endforeach()

# This machine's own libraries need its own glibc.
set(CMAKE_PREFIX_PATH ${CWSEARCH_SYSROOT} ${CWSEARCH_SYSROOT}/tools)
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
set(ZLIB_ROOT ${CWSEARCH_SYSROOT})
set(ZLIB_USE_STATIC_LIBS ON)
set(ENV{PKG_CONFIG_LIBDIR} ${CWSEARCH_SYSROOT}/lib/pkgconfig)
