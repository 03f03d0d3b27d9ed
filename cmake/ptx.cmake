# Turns the built-in kernels into PTX, the table behind built_in_ptx(). The driver compiles that for any card
# from Maxwell on.
find_program(TICKPROOF_CLANG NAMES clang clang-19 clang-18 clang-17 clang-16 clang-15 clang-14 REQUIRED)

set(ptx_files "")
# Each is a kernel file, and perhaps a macro with which a workload asks for it.
foreach(program advance chain chain-CYCLES chain-OWN_CLOCK cooperation gain pattern peaks product sparse stream)
  string(REGEX MATCH "^[a-z]+" file ${program})
  string(REGEX REPLACE "^[a-z]+-" "-D" option ${program})
  list(REMOVE_ITEM option ${file})
  set(kernels ${PROJECT_SOURCE_DIR}/kernels)
  set(ptx ${PROJECT_BINARY_DIR}/generated/${program}.ptx)
  # A toolkit that clang found would change the version of PTX that it writes.
  add_custom_command(OUTPUT ${ptx}
    COMMAND ${TICKPROOF_CLANG} -x cl -cl-std=CL1.2 -cl-no-stdinc -target nvptx64-nvidia-cuda -march=sm_50
      --cuda-path=${kernels} -Wno-unused-command-line-argument -Xclang -target-feature -Xclang +ptx60 -O3 -S ${option}
      -include ${kernels}/ptx_prelude.cl -include ${kernels}/common.cl ${kernels}/${file}.cl -o ${ptx}
    DEPENDS ${kernels}/${file}.cl ${kernels}/common.cl ${kernels}/ptx_prelude.cl VERBATIM)
  list(APPEND ptx_files ${ptx})
endforeach()

set(ptx_table ${PROJECT_BINARY_DIR}/generated/ptx_table.cpp)
add_custom_command(OUTPUT ${ptx_table}
  COMMAND ${CMAKE_COMMAND} "-Dfiles=${ptx_files}" -Dtable=${ptx_table} -P ${CMAKE_CURRENT_LIST_DIR}/embed_ptx.cmake
  DEPENDS ${ptx_files} ${CMAKE_CURRENT_LIST_DIR}/embed_ptx.cmake VERBATIM)
set_source_files_properties(${ptx_table} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(device PRIVATE ${ptx_table})
