# Modules, lowest first. Each uses only those above it in this list.
cwsearch_module(support)
cwsearch_module(timing USES support LIBRARIES PkgConfig::erfa ZLIB::ZLIB)
cwsearch_embed(cwsearch_timing cwsearch_de405_earth ${PROJECT_SOURCE_DIR}/data/de405-earth.bin)
cwsearch_embed(cwsearch_timing cwsearch_de405_sun ${PROJECT_SOURCE_DIR}/data/de405-sun.bin)
