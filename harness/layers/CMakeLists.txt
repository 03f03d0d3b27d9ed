add_custom_target(layers)

# A layer is loaded into other programs, so it exports the loader's two entry points and nothing else.
# It reaches the driver through the table that it is given, and does not link the loader.
function(tickproof_layer name)
  file(GLOB sources CONFIGURE_DEPENDS common/*.cpp ${name}/*.cpp)
  set(target tickproof_${name}_layer)
  add_library(${target} MODULE ${sources})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/harness ${OpenCL_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE Threads::Threads)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  add_dependencies(layers ${target})
  install(TARGETS ${target} DESTINATION ${data_folder})
endfunction()

tickproof_layer(fault)
tickproof_layer(trace)
