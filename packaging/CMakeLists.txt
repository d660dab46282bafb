include(GNUInstallDirs)

# Installs SOURCE as TARGET with @bindir@ and @datadir@ filled in. That happens while installing,
# since `cmake --install --prefix` can change the prefix.
function(install_filled source target)
  install(CODE "
    set(bindir \"${CMAKE_INSTALL_BINDIR}\")
    set(datadir \"${CMAKE_INSTALL_DATADIR}\")
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}/\" ABSOLUTE)
    cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY \"\${prefix}\")
    cmake_path(ABSOLUTE_PATH datadir BASE_DIRECTORY \"\${prefix}\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"
                   \"${CMAKE_CURRENT_BINARY_DIR}/${target}\" @ONLY)
    # file(INSTALL) would take a copy from the same second for an identical one.
    file(REMOVE \"\$ENV{DESTDIR}\${prefix}/${target}\")")
  cmake_path(GET target PARENT_PATH folder)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${target}" DESTINATION "${folder}")
endfunction()

install(TARGETS sendq sendqd)

# systemd looks in lib, whatever the platform's folder for libraries is.
install_filled(systemd/sendq.service.in lib/systemd/system/sendq.service)
install_filled(systemd/user/sendq.service.in lib/systemd/user/sendq.service)
install_filled(systemd/tmpfiles.conf.in lib/tmpfiles.d/sendq.conf)
install(FILES systemd/sendq.socket DESTINATION lib/systemd/system)
install(FILES systemd/user/sendq.socket DESTINATION lib/systemd/user)
install(FILES systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME sendq.conf)

set(data "${CMAKE_INSTALL_DATADIR}")
install(FILES sendq.toml DESTINATION "${data}/sendq")
install(FILES prometheus/sendq.rules.yml DESTINATION "${CMAKE_INSTALL_DOCDIR}/examples")
