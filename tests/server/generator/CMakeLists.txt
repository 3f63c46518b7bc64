terrane_test(terrane::generator hwy::hwy)

add_subdirectory(grid)
add_subdirectory(formula)
add_subdirectory(stages)
