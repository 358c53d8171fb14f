//! Makes sure that lineinfo-lint sees each program that this one starts.

use crate::entry::Entry;
use crate::foreign::{self, Buffer, Descriptor, Hook, List, Text};
use crate::text::{self, contains, file_name, same, value_of};
use crate::{LINEAGE, RUN, names};

/// glibc's functions call each other directly, so each one needs its own hook.
pub(crate) const HOOKS: &[(&[u8], Hook)] = &[
    (b"execl", Hook::Replace),
    (b"execle", Hook::Replace),
    (b"execlp", Hook::Replace),
    (b"execv", Hook::Replace),
    (b"execve", Hook::Execve),
    (b"execveat", Hook::Replace),
    (b"execvp", Hook::Replace),
    (b"execvpe", Hook::Replace),
    (b"fexecve", Hook::Replace),
    (b"syscall", Hook::SystemCall),
    (b"pidfd_spawn", Hook::Spawn),
    (b"pidfd_spawnp", Hook::Spawn),
    (b"popen", Hook::Spawn),
    (b"posix_spawn", Hook::Spawn),
    (b"posix_spawnp", Hook::Spawn),
    (b"system", Hook::Spawn),
    // After one of these, as in a sandbox or under `su`, the tracer's socket can be out of reach.
    (b"chroot", Hook::Replace),
    (b"mount", Hook::Replace),
    (b"setns", Hook::Replace),
    (b"unshare", Hook::Replace),
    (b"setresuid", Hook::SetUser),
    (b"setreuid", Hook::SetUser),
    (b"setuid", Hook::SetUser),
];

/// A script starts the same small programs again and again, and the tracer needs to see each only once.
pub(crate) fn before_execve(path: Text, name: Text) {
    if is_ignored(path, name.bytes()).is_none() {
        before_replacing();
    }
}

fn is_ignored(path: Text, name: &[u8]) -> Option<()> {
    let (inode, changed) = foreign::identity_of(path)?;
    let mut mark = crate::in_run_folder(names::IGNORED)?;
    mark.push_hex(inode).push_hex(changed).push(file_name(name));
    foreign::identity_of(mark.text()?).map(drop)
}

/// Has this thread traced until it starts a program.
pub(crate) fn before_replacing() {
    call_tracer("Replace");
}

/// Has this thread traced until it creates a process, and that process until it starts a program.
pub(crate) fn before_spawning() {
    call_tracer("Spawn");
}

fn call_tracer(purpose: &str) {
    // The permission replaces one that the program gave, so it is given only after a refusal.
    if let Some(tracer @ 1..) = request(purpose, false) {
        foreign::permit_tracer(tracer);
        request(purpose, true);
    }
}

/// Sends a `calls::Request`. The answer is 0, or the id of a tracer that needs a permission.
fn request(purpose: &str, is_permitted: bool) -> Option<u32> {
    let tracer = Descriptor::connect(RUN.text()?, names::SOCKET)?;
    let mut request = Entry::new(purpose);
    request
        .number("process", foreign::process_id())
        .number("thread", foreign::thread_id())
        .flag("is_permitted", is_permitted)
        .json("lineage", LINEAGE.value()?);
    tracer.send(request.line()?)?;
    let mut answer = Buffer::new();
    tracer.read(&mut answer, size_of::<u32>())?;
    Some(u32::from_le_bytes(*answer.first_chunk()?))
}

/// Where there is no tracer, a compiler hands itself to lineinfo-lint, which starts it again.
pub(crate) fn relay(arguments: &[Text], environment: &[Text]) -> Option<()> {
    let name = file_name(arguments.first()?.bytes());
    let mut relayed = text::items(value_of(names::RELAYED, environment)?);
    let mut own_id = Buffer::new();
    own_id.push_hex(foreign::process_id());
    let is_back = value_of(names::SEEN, environment).is_some_and(|id| same(id, &own_id));
    if is_back || !relayed.any(|part| contains(name, part)) {
        return None;
    }
    let linter = crate::in_run_folder(names::LINTER)?;
    let relay = Buffer::of(&[names::RELAY.as_bytes()]);
    let program = foreign::own_program()?;
    let mut words = List::new();
    words.extend(&[linter.text()?, relay.text()?, program.text()?]);
    words.extend(arguments);
    foreign::replace_process(linter.text()?, words, environment);
    None
}
