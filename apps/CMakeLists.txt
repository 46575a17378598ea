# The front ends.
cwsearch_module(report USES analysis)
cwsearch_embed(cwsearch_report cwsearch_page_css ${CMAKE_CURRENT_SOURCE_DIR}/report/page.css)
cwsearch_module(batch USES run)
cwsearch_module(bench USES cpu remote report results LIBRARIES nlohmann_json::nlohmann_json)
cwsearch_module(cli USES api bench batch compare limits report LIBRARIES nlohmann_json::nlohmann_json)

add_executable(cwsearch cli/main.cpp)
target_link_libraries(cwsearch PRIVATE cwsearch_cli)
foreach(backend cuda opencl)
  if(TARGET cwsearch-${backend})
    add_dependencies(cwsearch cwsearch-${backend})
  endif()
endforeach()

add_executable(cwsearch_manual cli/manual/main.cpp)
target_link_libraries(cwsearch_manual PRIVATE cwsearch_cli)

if(TARGET BOINC::api)
  cwsearch_module(boinc USES cli LIBRARIES BOINC::api)
  add_executable(cwsearch-boinc boinc/main.cpp)
  target_link_libraries(cwsearch-boinc PRIVATE cwsearch_boinc)
  add_dependencies(cwsearch-boinc cwsearch)
endif()
