cmake_minimum_required(VERSION 3.22)
project(follow_up LANGUAGES CXX)

# An installed cwsearch, or with -DCWSEARCH_GIT=URL one that is fetched and built here.
if(CWSEARCH_GIT)
  include(FetchContent)
  FetchContent_Declare(cwsearch GIT_REPOSITORY ${CWSEARCH_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(cwsearch)
else()
  find_package(cwsearch 0.2 REQUIRED)
endif()

add_executable(follow_up follow_up.cpp)
target_link_libraries(follow_up PRIVATE cwsearch::cwsearch)
add_executable(wrapper wrapper.cpp)
target_link_libraries(wrapper PRIVATE cwsearch::cwsearch)
