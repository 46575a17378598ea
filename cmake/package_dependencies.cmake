# CPack runs this on the staged files. The tarball gets copies of the libraries that they need, and the .deb gets their
# packages' names. Neither gets or needs anything of CUDA: a back end that cannot start is passed over.
set(root ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
file(GLOB_RECURSE main_program ${root}/cwsearch)
list(FILTER main_program INCLUDE REGEX "/bin/cwsearch$")
file(GLOB_RECURSE opencl_program ${root}/cwsearch-opencl)
file(GLOB_RECURSE library ${root}/libcwsearch.so.${CPACK_PACKAGE_VERSION})

function(packages_needed result)
  # dpkg-shlibdeps works only in a folder that looks like a source package.
  file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "")
  execute_process(COMMAND dpkg-shlibdeps -O ${ARGN} WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY}
    OUTPUT_VARIABLE line OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_VARIABLE warnings COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "shlibs:Depends=" "" line "${line}")
  set(${result} "${line}" PARENT_SCOPE)
endfunction()

if(CPACK_GENERATOR STREQUAL "DEB")
  packages_needed(CPACK_DEBIAN_PACKAGE_DEPENDS ${main_program} ${library})
  if(opencl_program)
    packages_needed(CPACK_DEBIAN_PACKAGE_RECOMMENDS ${opencl_program})
  endif()
else()
  # Every Linux has these, and a GPU's driver needs the machine's own.
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${main_program} ${opencl_program} LIBRARIES ${library}
    RESOLVED_DEPENDENCIES_VAR bundled PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|OpenCL)\\.so")
  foreach(file ${bundled})
    file(INSTALL ${file} DESTINATION ${root}/${CPACK_CWSEARCH_BUNDLE_DIR} FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)
    cmake_path(GET file FILENAME name)
    execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
    if(owner MATCHES "^([^:]+):")
      file(COPY_FILE /usr/share/doc/${CMAKE_MATCH_1}/copyright ${root}/${CPACK_CWSEARCH_BUNDLE_DIR}/${name}.copyright)
    endif()
  endforeach()
endif()
