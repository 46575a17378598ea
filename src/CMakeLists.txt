# Modules, lowest first. Each uses only those above it in this list.
cwsearch_module(support LIBRARIES PkgConfig::isal)
# These two are one layer, and use each other.
cwsearch_module(platform USES support LIBRARIES ${CMAKE_DL_LIBS})
file(GLOB system_sources CONFIGURE_DEPENDS platform/${CWSEARCH_SYSTEM}/*.cpp)
target_sources(cwsearch_platform PRIVATE ${system_sources})
target_link_libraries(cwsearch_support PUBLIC cwsearch_platform)
cwsearch_module(physics USES support LIBRARIES PkgConfig::erfa PkgConfig::gsl ZLIB::ZLIB)
cwsearch_vector_loops(cwsearch_physics physics/state_table.cpp)
# Plans depend on its results, so every instruction set must give the same bits.
set_property(SOURCE physics/state_table.cpp APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=off)
cwsearch_embed(cwsearch_physics cwsearch_de405_earth ${PROJECT_SOURCE_DIR}/data/de405-earth.bin)
cwsearch_embed(cwsearch_physics cwsearch_de405_sun ${PROJECT_SOURCE_DIR}/data/de405-sun.bin)
cwsearch_module(sft FOLDER data/sft USES support physics)
cwsearch_module(simulate FOLDER data/simulate USES sft LIBRARIES cwsearch_fftw)
cwsearch_module(noise FOLDER data/noise USES simulate)
target_compile_options(cwsearch_noise PRIVATE -fno-trapping-math)
cwsearch_vector_loops(cwsearch_noise data/noise/running_median.cpp)
cwsearch_module(data USES noise)
# Without fused arithmetic, every kind of processor lays the same bank and makes the same plan.
target_compile_options(cwsearch_data PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
cwsearch_module(sky FOLDER bank/sky USES physics LIBRARIES PkgConfig::gsl)
cwsearch_module(bank USES data sky LIBRARIES PkgConfig::gsl)
cwsearch_module(toplist FOLDER backend/toplist)
cwsearch_module(checkpoint FOLDER ${PROJECT_SOURCE_DIR}/checkpoint USES toplist platform)
cwsearch_module(backend USES toplist)
cwsearch_module(cpu FOLDER backend/cpu USES backend physics LIBRARIES cwsearch_fftw)
cwsearch_vector_loops(cwsearch_cpu backend/cpu/direct_loops.cpp backend/cpu/fstat_loops.cpp backend/cpu/select_loops.cpp
  backend/cpu/lattice_loops.cpp backend/cpu/padded_transform.cpp)
cwsearch_module(gpu FOLDER backend/gpu USES backend platform)
cwsearch_module(remote FOLDER backend/remote USES backend platform)
file(RELATIVE_PATH backends_from_bin /${CMAKE_INSTALL_BINDIR} /${CWSEARCH_BACKEND_DIR})
file(RELATIVE_PATH backends_from_lib /${CMAKE_INSTALL_LIBDIR} /${CWSEARCH_BACKEND_DIR})
target_compile_definitions(cwsearch_remote PRIVATE CWSEARCH_BACKENDS_FROM_BIN="${backends_from_bin}"
  CWSEARCH_BACKENDS_FROM_LIB="${backends_from_lib}"
  CWSEARCH_INSTALLED_BACKENDS="${CMAKE_INSTALL_FULL_LIBEXECDIR}/cwsearch")
cwsearch_module(plan USES cpu bank)
cwsearch_module(run USES plan cpu remote checkpoint)
cwsearch_module(results FOLDER formats/results USES plan checkpoint)
cwsearch_module(shard FOLDER formats/shard USES results)
cwsearch_module(analysis USES run results)
target_compile_options(cwsearch_analysis PRIVATE -fopenmp-simd -fno-trapping-math)
cwsearch_module(transients FOLDER analysis/transients USES run)
cwsearch_vector_loops(cwsearch_transients analysis/transients/loops.cpp)
cwsearch_module(follow_up FOLDER analysis/follow_up USES analysis LIBRARIES PkgConfig::gsl)
cwsearch_vector_loops(cwsearch_follow_up analysis/follow_up/turning_loops.cpp)
cwsearch_module(limits FOLDER analysis/limits USES analysis)
target_compile_options(cwsearch_limits PRIVATE -fopenmp-simd -fno-trapping-math)
cwsearch_module(compare FOLDER analysis/compare USES run shard)
cwsearch_module(options FOLDER formats/options USES follow_up transients shard LIBRARIES nlohmann_json::nlohmann_json)
cwsearch_module(api FOLDER library USES options)

# libcwsearch.so. It takes the objects of some modules whole, for their public functions that nothing here calls.
add_library(cwsearch_library SHARED $<TARGET_OBJECTS:cwsearch_api> $<TARGET_OBJECTS:cwsearch_run>
  $<TARGET_OBJECTS:cwsearch_limits>)
add_library(cwsearch::cwsearch ALIAS cwsearch_library)
set(library_exports ${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
set_target_properties(cwsearch_library PROPERTIES OUTPUT_NAME cwsearch EXPORT_NAME cwsearch
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${library_exports})
target_link_libraries(cwsearch_library PRIVATE cwsearch_options)
target_link_options(cwsearch_library PRIVATE LINKER:--version-script=${library_exports} LINKER:--gc-sections)
target_include_directories(cwsearch_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(cwsearch_library INTERFACE cxx_std_20)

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
  target_link_libraries(cwsearch-opencl PRIVATE PkgConfig::clfft m)
endif()
