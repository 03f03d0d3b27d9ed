# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
install(TARGETS tickproof)
install(DIRECTORY reports DESTINATION ${data_folder} PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE
  REGEX "/on-failure/.*\\.py$"
  PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(FILES packaging/tickproof.timer DESTINATION lib/systemd/system)
install(FILES packaging/sysusers.conf DESTINATION lib/sysusers.d RENAME tickproof.conf)

# The rest names the prefix, which `--prefix` and cpack choose only as they install.
install(CODE "
  set(source [[${PROJECT_SOURCE_DIR}]])
  set(built_program [[$<TARGET_FILE:tickproof>]])
  set(version ${PROJECT_VERSION})
  set(bin_folder [[${CMAKE_INSTALL_BINDIR}]])
  set(share_folder [[${CMAKE_INSTALL_DATAROOTDIR}]])
  set(doc_folder [[${CMAKE_INSTALL_DOCDIR}]])
  set(man_folder [[${CMAKE_INSTALL_MANDIR}]])
  set(etc_folder [[${CMAKE_INSTALL_SYSCONFDIR}]])
  include([[${PROJECT_SOURCE_DIR}/packaging/install_for_prefix.cmake]])")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The tickproof project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "test suite for timers and hardware performance counters")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "tickproof runs GPU workloads under host clocks, event timers and counters,
reports where their readings can be trusted, and compares each night's run of
a machine with its approved baseline.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3, python3-jinja2, python3-matplotlib")
# Not a dependency, because a vendor's driver is often installed outside the package system.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libbenchmark-dev, ocl-icd-opencl-dev, libpapi-dev, python3-pandas, slurm-client")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
