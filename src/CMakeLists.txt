# Modules, lowest first. Each uses only those above it in this list.
cwsearch_module(support LIBRARIES PkgConfig::isal)
cwsearch_module(timing USES support LIBRARIES PkgConfig::erfa ZLIB::ZLIB)
cwsearch_embed(cwsearch_timing cwsearch_de405_earth ${PROJECT_SOURCE_DIR}/data/de405-earth.bin)
cwsearch_embed(cwsearch_timing cwsearch_de405_sun ${PROJECT_SOURCE_DIR}/data/de405-sun.bin)
cwsearch_module(sft USES support)
cwsearch_module(sky USES support timing LIBRARIES PkgConfig::gsl)
cwsearch_module(simulate USES support sft timing LIBRARIES PkgConfig::fftw)
cwsearch_module(process USES support LIBRARIES ${CMAKE_DL_LIBS})
cwsearch_module(toplist)
cwsearch_module(checkpoint FOLDER ${PROJECT_SOURCE_DIR}/checkpoint USES toplist process)
cwsearch_module(backend USES toplist)
cwsearch_module(cpu FOLDER backend/cpu USES backend LIBRARIES PkgConfig::fftw)
cwsearch_vector_loops(cwsearch_cpu backend/cpu/fstat_loops.cpp backend/cpu/select_loops.cpp)
cwsearch_module(gpu FOLDER backend/gpu USES backend process LIBRARIES ${CMAKE_DL_LIBS})
cwsearch_module(remote FOLDER backend/remote USES backend process)
file(RELATIVE_PATH backends_from_bin /${CMAKE_INSTALL_BINDIR} /${CWSEARCH_BACKEND_DIR})
file(RELATIVE_PATH backends_from_lib /${CMAKE_INSTALL_LIBDIR} /${CWSEARCH_BACKEND_DIR})
target_compile_definitions(cwsearch_remote PRIVATE CWSEARCH_BACKENDS_FROM_BIN="${backends_from_bin}"
  CWSEARCH_BACKENDS_FROM_LIB="${backends_from_lib}"
  CWSEARCH_INSTALLED_BACKENDS="${CMAKE_INSTALL_FULL_LIBEXECDIR}/cwsearch")
cwsearch_module(plan USES backend sft timing)
# Without fused arithmetic, every kind of processor lays the same grid and makes the same plan.
target_compile_options(cwsearch_plan PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
cwsearch_module(load USES plan)
target_compile_options(cwsearch_load PRIVATE -fno-trapping-math)
cwsearch_vector_loops(cwsearch_load load/running_median.cpp)
cwsearch_module(search USES load sky simulate cpu remote checkpoint)
cwsearch_module(results USES plan checkpoint)
cwsearch_module(shard USES results)
cwsearch_module(report USES results timing)
cwsearch_embed(cwsearch_report cwsearch_page_css ${CMAKE_CURRENT_SOURCE_DIR}/report/page.css)
target_compile_options(cwsearch_report PRIVATE -fopenmp-simd -fno-trapping-math)
cwsearch_module(compare USES search shard)
cwsearch_module(campaign USES search)
cwsearch_module(bench USES cpu remote report LIBRARIES nlohmann_json::nlohmann_json)
cwsearch_module(cli USES bench campaign compare search shard report LIBRARIES nlohmann_json::nlohmann_json)

add_executable(cwsearch cli/main.cpp)
target_link_libraries(cwsearch PRIVATE cwsearch_cli)

add_executable(cwsearch_manual manual/main.cpp)
target_link_libraries(cwsearch_manual PRIVATE cwsearch_cli)

# libcwsearch.so. It takes the objects of two modules whole, for their public functions that nothing here calls.
file(GLOB library_sources CONFIGURE_DEPENDS library/*.cpp)
add_library(cwsearch_library SHARED ${library_sources}
  $<TARGET_OBJECTS:cwsearch_search> $<TARGET_OBJECTS:cwsearch_results>)
add_library(cwsearch::cwsearch ALIAS cwsearch_library)
set(library_exports ${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
set_target_properties(cwsearch_library PROPERTIES OUTPUT_NAME cwsearch EXPORT_NAME cwsearch
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${library_exports})
target_link_libraries(cwsearch_library PRIVATE cwsearch_cli)
target_link_options(cwsearch_library PRIVATE LINKER:--version-script=${library_exports} LINKER:--gc-sections)
target_include_directories(cwsearch_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(cwsearch_library INTERFACE cxx_std_20)

if(TARGET BOINC::api)
  cwsearch_module(boinc USES cli LIBRARIES BOINC::api)
  add_executable(cwsearch-boinc boinc/main.cpp)
  target_link_libraries(cwsearch-boinc PRIVATE cwsearch_boinc)
  add_dependencies(cwsearch-boinc cwsearch)
endif()

if(CWSEARCH_HAS_CUDA)
  cwsearch_backend(cuda)
  target_link_libraries(cwsearch-cuda PRIVATE CUDA::cudart_static CUDA::cufft)
  target_compile_options(cwsearch-cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo --threads=2>)
  set_target_properties(cwsearch-cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

if(CWSEARCH_HAS_OPENCL)
  cwsearch_backend(opencl)
  file(GLOB kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*)
  set(joined_kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.cl)
  set(join_kernels ${PROJECT_SOURCE_DIR}/cmake/join_kernels.cmake)
  add_custom_command(OUTPUT ${joined_kernels} DEPENDS ${kernel_sources} ${join_kernels}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${joined_kernels} -P ${join_kernels})
  cwsearch_embed(cwsearch-opencl cwsearch_kernel_source ${joined_kernels})
  # VkFFT only writes kernel source, so optimising its 30,000 lines would gain nothing.
  target_sources(cwsearch-opencl PRIVATE backend/opencl/vkfft_library.c)
  set_source_files_properties(backend/opencl/vkfft_library.c PROPERTIES
    COMPILE_OPTIONS "-O0;-w" SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(cwsearch-opencl SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
  target_compile_definitions(cwsearch-opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(cwsearch-opencl PRIVATE OpenCL::OpenCL PkgConfig::clfft m)
endif()
