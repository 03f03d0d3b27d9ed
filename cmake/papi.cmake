# PAPI's header is needed to build. The library is loaded at run time, and only for an event that names it.
find_path(PAPI_INCLUDE_DIR papi.h REQUIRED)
find_library(PAPI_LIBRARY papi REQUIRED)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${PAPI_LIBRARY} OUTPUT_VARIABLE papi_headers)
string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" papi_soname "${papi_headers}")
target_include_directories(counters SYSTEM PRIVATE ${PAPI_INCLUDE_DIR})
target_compile_definitions(counters PRIVATE
  "TICKPROOF_PAPI_LIBRARY=\"${papi_soname}\"")
