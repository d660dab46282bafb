sendq_library(system sendq_engine PkgConfig::event PkgConfig::systemd)
