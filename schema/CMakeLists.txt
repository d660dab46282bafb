sendq_library(schema fmt::fmt nlohmann_json::nlohmann_json Boost::headers PkgConfig::curl
              PkgConfig::crypto)
embed_folder(sendq_schema migrations schema/embedded.hpp)
embed_folder(sendq_schema presets schema/embedded.hpp)
