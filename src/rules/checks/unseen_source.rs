//! Sources with device code that no judged command compiles.

use super::*;

pub(crate) fn source(unread: &Unread) -> Option<Finding> {
    match unread {
        Unread::Source(_) => Some(cuda_source()),
        Unread::Offloaded(_) => Some(offloaded_source()),
        Unread::RunTimeCompiler(_) | Unread::Project(_) => None,
    }
}

fn cuda_source() -> Finding {
    Rule::UnseenSource
        .finding("nothing that was read compiles or includes these CUDA sources")
        .note("an optional part of the build, a script or the program itself may compile them, with flags that were not checked")
        .help("enable that part, name its script or log together with the folder, or ignore the files")
        .help("if you compile one by hand, use `nvcc -lineinfo FILE`")
}

fn offloaded_source() -> Finding {
    Rule::UnseenSource
        .finding("these sources have code for a GPU, but no device compile that was read gets them")
        .case("offloaded")
        .note("Kokkos, RAJA, OpenACC, OpenMP and CUDA Fortran run on a GPU only with a compiler that targets one")
        .help("check a configured tree or a log of the GPU build, or ignore the files")
}
