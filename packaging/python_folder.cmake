# Run while installing: sets python_folder to where the system's Python looks under this prefix, or else to
# Debian's folder for every version.
set(python_folder lib/python3/dist-packages)
find_program(python python3 HINTS /usr/bin)
execute_process(OUTPUT_VARIABLE searched OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND ${python} -c "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep=chr(59))")
cmake_path(APPEND CMAKE_INSTALL_PREFIX lib OUTPUT_VARIABLE libraries)
foreach(folder ${searched})
  cmake_path(IS_PREFIX libraries ${folder} NORMALIZE is_under_prefix)
  if(is_under_prefix)
    file(RELATIVE_PATH python_folder ${CMAKE_INSTALL_PREFIX} ${folder})
    break()
  endif()
endforeach()
