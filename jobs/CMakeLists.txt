# The bundled jobs: plugins like any other, which see the public headers alone.

foreach(name IN ITEMS window join gatepass)
  weir_add_job(${name} SOURCES ${name}.cpp)
endforeach()
weir_add_job(nexmark SOURCES nexmark/nexmark.cpp nexmark/generator.cpp)
