def compile_once() -> float:
    return 0.0
