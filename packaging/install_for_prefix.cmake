# Run while installing: the configuration, the service and man page that say where things are, and completion.
cmake_policy(VERSION 3.25)

if(CMAKE_INSTALL_PREFIX MATCHES "^/usr/?$" AND etc_folder STREQUAL "etc")
  set(etc_folder /etc)
endif()
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
set(unit_folder lib/systemd/system)
foreach(folder bin_folder doc_folder man_folder share_folder etc_folder unit_folder)
  cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY ${prefix} NORMALIZE)
endforeach()

set(configuration ${etc_folder}/tickproof/tickproof.toml)
if(EXISTS "$ENV{DESTDIR}${configuration}")
  message(STATUS "Keeping: $ENV{DESTDIR}${configuration}")
else()
  file(INSTALL ${source}/examples/tickproof.toml DESTINATION ${etc_folder}/tickproof)
endif()

function(install_template template path)
  message(STATUS "Installing: $ENV{DESTDIR}${path}")
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${template} "$ENV{DESTDIR}${path}" @ONLY NO_SOURCE_PERMISSIONS)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} ${path} PARENT_SCOPE)
endfunction()

# The built program describes its own commands, so that these files cannot differ from its help.
macro(ask_program)
  execute_process(COMMAND ${built_program} ${ARGN} OUTPUT_VARIABLE generated OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
endmacro()

install_template(tickproof.service.in ${unit_folder}/tickproof.service)
ask_program(man-sections)
install_template(tickproof.1.in ${man_folder}/man1/tickproof.1)
ask_program(completion bash)
install_template(completion.in ${share_folder}/bash-completion/completions/tickproof)
ask_program(completion zsh)
# Debian's zsh does not look in /usr/share/zsh/site-functions.
if(share_folder STREQUAL "/usr/share" AND EXISTS /etc/debian_version)
  install_template(completion.in ${share_folder}/zsh/vendor-completions/_tickproof)
else()
  install_template(completion.in ${share_folder}/zsh/site-functions/_tickproof)
endif()
