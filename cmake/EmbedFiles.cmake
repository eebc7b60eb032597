# cmake -DOUTPUT=assets.cpp -DHEADER=h -DFUNCTION=f "-DFILES=a;b" -P EmbedFiles.cmake: defines the function that the
# header declares, which returns the files.

set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  file(READ ${path} bytes HEX)
  string(LENGTH "${bytes}" digits)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${digits} / 2}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"${HEADER}\"

// NOLINTBEGIN
std::span<const weir::detail::Asset> ${FUNCTION}() {
  static constexpr weir::detail::Asset assets[] = {
${entries}  };
  return assets;
}
// NOLINTEND
")
