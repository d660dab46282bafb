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
                   \"\$ENV{DESTDIR}\${prefix}/${target}\" @ONLY NO_SOURCE_PERMISSIONS)
    message(STATUS \"Installing: \$ENV{DESTDIR}\${prefix}/${target}\")
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${prefix}/${target}\")")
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

foreach(program sendq sendqd)
  install(FILES completions/sendq.bash DESTINATION "${data}/bash-completion/completions"
          RENAME ${program})
  install(FILES completions/sendq.fish DESTINATION "${data}/fish/vendor_completions.d"
          RENAME ${program}.fish)
endforeach()
install(FILES completions/sendq.zsh DESTINATION "${data}/zsh/site-functions" RENAME _sendq)

find_program(SCDOC scdoc)
if(NOT SCDOC)
  message(STATUS "scdoc is not installed, so there will be no man pages")
  return()
endif()
set(pages sendq.1 sendq.toml.5 sendqd.8)
foreach(page IN LISTS pages)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/man/${page}.scd")
  add_custom_command(OUTPUT ${page} COMMAND "${SCDOC}" < "${source}" > ${page} DEPENDS "${source}")
  string(REGEX MATCH ".$" section ${page})
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${page}"
          DESTINATION "${CMAKE_INSTALL_MANDIR}/man${section}")
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
