find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(gsl REQUIRED IMPORTED_TARGET gsl)
pkg_check_modules(erfa REQUIRED IMPORTED_TARGET erfa)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)

# FFTW's planner and wisdom are global. A private copy, linked statically and hidden, shares neither with another user
# of FFTW in the process, such as LALPulsar.
pkg_check_modules(fftw REQUIRED fftw3f fftw3)
add_library(cwsearch_fftw INTERFACE)
target_include_directories(cwsearch_fftw SYSTEM INTERFACE ${fftw_INCLUDE_DIRS})
foreach(name fftw3f fftw3)
  find_library(${name}_ARCHIVE lib${name}.a HINTS ${fftw_LIBRARY_DIRS} ${fftw_${name}_LIBDIR} REQUIRED)
  target_link_libraries(cwsearch_fftw INTERFACE ${${name}_ARCHIVE})
  if(NOT WIN32)
    # One option each: mold 1 hangs on a list.
    target_link_libraries(cwsearch_fftw INTERFACE -Wl,--exclude-libs,lib${name}.a)
  endif()
endforeach()
