# Modules, lowest first. Each uses only those above it in this list.
cwsearch_module(support LIBRARIES PkgConfig::isal)
cwsearch_module(timing USES support LIBRARIES PkgConfig::erfa ZLIB::ZLIB)
cwsearch_embed(cwsearch_timing cwsearch_de405_earth ${PROJECT_SOURCE_DIR}/data/de405-earth.bin)
cwsearch_embed(cwsearch_timing cwsearch_de405_sun ${PROJECT_SOURCE_DIR}/data/de405-sun.bin)
cwsearch_module(sft USES support)
cwsearch_module(sky USES support timing LIBRARIES PkgConfig::gsl)
cwsearch_module(simulate USES support sft timing LIBRARIES PkgConfig::fftw)
cwsearch_module(cli USES support sft timing simulate LIBRARIES nlohmann_json::nlohmann_json)

add_executable(cwsearch cli/main.cpp)
target_link_libraries(cwsearch PRIVATE cwsearch_cli)
