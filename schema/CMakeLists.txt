# Writes embedded_FOLDER(), declared in embedded.hpp, from the files of FOLDER.
function(embed_folder folder)
  file(GLOB files CONFIGURE_DEPENDS "${folder}/*")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    file(READ "${file}" text)
    get_filename_component(name "${file}" NAME)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT "embedded_${folder}.cpp" @ONLY CONTENT [[
#include "schema/embedded.hpp"
std::span<const sendq::EmbeddedFile> sendq::embedded_@folder@() {
  static constexpr EmbeddedFile files[] = {@entries@};
  return files;
}
]])
  target_sources(sendq_schema PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded_${folder}.cpp")
endfunction()

sendq_library(schema fmt::fmt nlohmann_json::nlohmann_json Boost::headers PkgConfig::curl
              PkgConfig::crypto)
embed_folder(migrations)
embed_folder(presets)
