# The OpenCL back end is built if the ICD loader and both FFT libraries are found.
option(CWSEARCH_OPENCL "Build the OpenCL back end if its libraries are found" ON)
if(CWSEARCH_OPENCL)
  find_package(OpenCL 1.2)
  pkg_check_modules(clfft IMPORTED_TARGET clFFT)
  find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT VkFFT vkfft)
endif()
if(CWSEARCH_OPENCL AND OpenCL_FOUND AND clfft_FOUND AND VKFFT_INCLUDE_DIR)
  set(CWSEARCH_HAS_OPENCL ON)
  # The loader must come after a static clFFT.
  target_link_libraries(PkgConfig::clfft INTERFACE OpenCL::OpenCL)
else()
  message(STATUS "No OpenCL loader, VkFFT or clFFT: building without the OpenCL back end")
endif()
