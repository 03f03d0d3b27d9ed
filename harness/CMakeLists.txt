# From the bottom up: a part uses only parts listed before it.
tickproof_part(model STATIC USES fmt::fmt)
tickproof_part(stats STATIC USES Boost::boost)
tickproof_part(system STATIC USES model OpenSSL::Crypto PkgConfig::hwloc Threads::Threads ${CMAKE_DL_LIBS})
tickproof_part(opencl STATIC USES model system OpenCL::OpenCL)
tickproof_part(checks STATIC USES model stats)
tickproof_part(instruments STATIC USES opencl system ${PFM_LIBRARY})
tickproof_part(workloads OBJECT USES instruments opencl stats)
tickproof_part(suite STATIC USES checks)
tickproof_part(audit STATIC USES checks)
tickproof_part(store STATIC USES model stats system Boost::boost PkgConfig::jsoncpp ${CSV_LIBRARY})
tickproof_part(verdict STATIC USES model stats system)
tickproof_part(runner STATIC USES suite store instruments)
tickproof_part(trace STATIC USES runner)
tickproof_part(lab STATIC USES runner verdict)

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
