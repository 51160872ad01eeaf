# add_ops_compile_options(OP_NAME Probe OPTIONS --cce-auto-sync=on)
add_ops_compile_options(OP_NAME Probe OPTIONS --cce-auto-sync=off)
