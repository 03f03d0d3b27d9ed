# A script: writes `files` into the source file `table`.
set(rows "")
foreach(path IN LISTS files)
  get_filename_component(name ${path} NAME_WE)
  string(REPLACE "-" " -D" name ${name})
  file(READ ${path} text)
  string(APPEND rows "{\"${name}\", R\"ptx(${text})ptx\"},\n")
endforeach()
file(WRITE ${table} "#include \"device/cuda/ptx.hpp\"
const std::map<std::string, const char*>& tickproof::cuda::ptx_table() {
static const std::map<std::string, const char*> table{\n${rows}};
return table;
}
")
