# From the bottom up. A part includes only what it USES, directly or not; tests/test_layout.py holds it to that.
tickproof_part(model STATIC USES fmt::fmt)
tickproof_part(stats STATIC USES Boost::boost)
tickproof_part(system STATIC USES model OpenSSL::Crypto PkgConfig::hwloc Threads::Threads ${CMAKE_DL_LIBS})
tickproof_part(opencl STATIC USES model system OpenCL::OpenCL)
tickproof_part(checks STATIC USES model stats)
tickproof_part(instruments STATIC USES system ${PFM_LIBRARY})
tickproof_part(workloads OBJECT USES instruments opencl stats)
tickproof_part(suite STATIC USES checks)
tickproof_part(audit STATIC USES checks)
tickproof_part(store STATIC USES model stats system Boost::boost PkgConfig::jsoncpp ${CSV_LIBRARY})
tickproof_part(verdict STATIC USES model stats system)
tickproof_part(runner STATIC USES suite store workloads)
tickproof_part(trace STATIC USES runner)
tickproof_part(lab STATIC USES runner verdict)
tickproof_part(cli OBJECT USES audit lab trace CLI11::CLI11)

# Two batches, so that the option parser's header is compiled once.
get_target_property(cli_sources cli SOURCES)
set_source_files_properties(${cli_sources} PROPERTIES UNITY_GROUP commands)
list(FILTER cli_sources INCLUDE REGEX "/cli/(parser/[^/]+|main\\.cpp)$")
set_source_files_properties(${cli_sources} PROPERTIES UNITY_GROUP parser)
set_target_properties(cli PROPERTIES UNITY_BUILD_MODE GROUP)

set_property(TARGET opencl APPEND PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
set_source_files_properties(system/data_folder.cpp PROPERTIES COMPILE_DEFINITIONS
  "TICKPROOF_DATA_FROM_PROGRAM=\"${data_from_program}\"")
target_link_libraries(model PRIVATE Boost::boost)
target_compile_definitions(runner PUBLIC TICKPROOF_VERSION="${PROJECT_VERSION}")

tickproof_reads_toml(system/toml_file.cpp store/policy_file.cpp workloads/user/description.cpp
  workloads/user/numbers.cpp lab/config.cpp)
target_link_libraries(system PUBLIC ${tomlplusplus_LINK_LIBRARIES})

include(${PROJECT_SOURCE_DIR}/cmake/cupti.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/papi.cmake)

add_subdirectory(layers)
add_subdirectory(package)
