# Cross-builds for 64-bit Windows with Debian's g++-mingw-w64-x86-64-posix. The environment's CWSEARCH_SYSROOT names a
# folder with the libraries, as scripts/static_libraries.sh makes it. Programs run under Wine.
# Debian's compiler never assumes that the stack is aligned for AVX, which on Windows it is not. Others may.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)

set(CWSEARCH_SYSROOT $ENV{CWSEARCH_SYSROOT} CACHE PATH "The folder with the Windows libraries")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CWSEARCH_SYSROOT)
if(NOT IS_DIRECTORY "${CWSEARCH_SYSROOT}")
  message(FATAL_ERROR "Set CWSEARCH_SYSROOT to the folder that scripts/static_libraries.sh made.")
endif()
set(CMAKE_FIND_ROOT_PATH ${CWSEARCH_SYSROOT} /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ZLIB_USE_STATIC_LIBS ON)
set(PKG_CONFIG_EXECUTABLE pkg-config CACHE FILEPATH "")
set(ENV{PKG_CONFIG_LIBDIR} ${CWSEARCH_SYSROOT}/lib/pkgconfig)
