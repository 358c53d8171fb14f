//! C strings, and memory that needs no allocator.

use super::system::{Call, call};
use core::ffi::CStr;
use core::marker::PhantomData;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::{ptr, slice};

/// A C string, or a null pointer, which reads as empty.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Text<'a>(*const u8, PhantomData<&'a u8>);

impl<'a> Text<'a> {
    pub(super) const NULL: Self = Self(ptr::null(), PhantomData);

    pub(crate) const fn of(text: &'a CStr) -> Self {
        Self(text.as_ptr().cast(), PhantomData)
    }

    /// # Safety
    /// `address` must be null, or that of a C string that lives for `'a`.
    pub(super) unsafe fn at(address: usize) -> Self {
        Self(address as *const u8, PhantomData)
    }

    pub(super) fn address(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn bytes(self) -> &'a [u8] {
        // SAFETY: A `Text` that is not null points to bytes that end with a zero and live for `'a`.
        unsafe { until(self.0, |&byte| byte == 0) }
    }
}

/// # Safety
/// `start` must be null, or point to items that live for `'a` and include one that `is_end`.
pub(super) unsafe fn until<'a, T>(start: *const T, is_end: impl Fn(&T) -> bool) -> &'a [T] {
    // SAFETY: No item after the end is read.
    unsafe {
        let ends = |&index: &usize| start.is_null() || is_end(&*start.add(index));
        counted(start, (0..usize::MAX).find(ends).unwrap_or(0))
    }
}

/// # Safety
/// `start` must be null, or point to `count` items that live for `'a`.
pub(super) unsafe fn counted<'a, T>(start: *const T, count: usize) -> &'a [T] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: The caller vouches for the items.
    unsafe { slice::from_raw_parts(start, count) }
}

/// Growing memory from the kernel. It starts at a page, and a zero always follows its contents.
pub(crate) struct Buffer {
    start: *mut u8,
    length: usize,
    capacity: usize,
    has_failed: bool,
}

impl Buffer {
    pub(crate) fn new() -> Self {
        Self {
            start: ptr::null_mut(),
            length: 0,
            capacity: 0,
            has_failed: false,
        }
    }

    pub(crate) fn of(parts: &[&[u8]]) -> Self {
        let mut buffer = Self::new();
        for part in parts {
            buffer.push(part);
        }
        buffer
    }

    fn reserve(&mut self, more: usize) -> Option<()> {
        const READ_WRITE: usize = 3;
        const PRIVATE_ANONYMOUS: usize = 0x22;
        const MAY_MOVE: usize = 1;
        if self.length + more < self.capacity {
            return Some(());
        }
        let size = 2 * (self.length + more) + 4096;
        // SAFETY: Only this buffer's own mapping moves, and `&mut self` shows that nothing borrows it.
        let start = unsafe {
            match self.capacity {
                0 => call(
                    Call::Mmap,
                    [0, size, READ_WRITE, PRIVATE_ANONYMOUS, usize::MAX],
                ),
                old => call(Call::Mremap, [self.start as usize, old, size, MAY_MOVE]),
            }
        };
        self.has_failed |= start.is_none();
        self.start = start? as *mut u8;
        self.capacity = size;
        Some(())
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) -> &mut Self {
        if self.reserve(bytes.len()).is_some() {
            for &byte in bytes {
                // SAFETY: The room was reserved.
                unsafe { self.start.add(self.length).write(byte) };
                self.length += 1;
            }
        }
        self
    }

    /// Gives `write` the address of room for `most` more bytes. It returns how many it wrote.
    pub(super) fn fill(
        &mut self,
        most: usize,
        write: impl FnOnce(usize) -> Option<usize>,
    ) -> Option<usize> {
        self.reserve(most)?;
        let count = write(self.start as usize + self.length)?.min(most);
        self.length += count;
        Some(count)
    }

    /// `None` if memory ran out, so that a part is missing.
    pub(crate) fn whole(&self) -> Option<&[u8]> {
        if self.has_failed {
            return None;
        }
        Some(self)
    }

    pub(crate) fn text(&self) -> Option<Text<'_>> {
        self.whole().map(|_| Text(self.start, PhantomData))
    }

    /// The contents as a series of C strings.
    pub(crate) fn texts(&self) -> impl Iterator<Item = Text<'_>> {
        let parts = self.split_inclusive(|&byte| byte == 0);
        parts.map(|part| Text(part.as_ptr(), PhantomData))
    }
}

impl core::ops::Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: The mapping has `length` bytes, and moves only through `&mut self`.
        unsafe { counted(self.start, self.length) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.capacity > 0 {
            // SAFETY: The mapping is this buffer's own, and no borrow outlives the buffer.
            unsafe { call(Call::Munmap, [self.start as usize, self.capacity]) };
        }
    }
}

/// An array of C strings.
pub(crate) struct List<'a>(Buffer, PhantomData<Text<'a>>);

impl<'a> List<'a> {
    pub(crate) fn new() -> Self {
        Self(Buffer::new(), PhantomData)
    }

    pub(crate) fn push(&mut self, text: Text<'a>) -> &mut Self {
        self.0.push(&(text.0 as usize).to_ne_bytes());
        self
    }

    pub(crate) fn extend(&mut self, texts: &[Text<'a>]) -> &mut Self {
        texts.iter().fold(self, |list, &text| list.push(text))
    }

    pub(crate) fn items(&self) -> Option<&[Text<'a>]> {
        let count = self.0.whole()?.len() / size_of::<Text>();
        // SAFETY: The buffer is aligned to a page, and holds only the pointers from `push`.
        Some(unsafe { counted(self.0.start.cast(), count) })
    }
}

/// A copy of an environment variable. Programs that set their title overwrite the original.
pub(crate) struct Setting(&'static str, AtomicPtr<u8>);

impl Setting {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self(name, AtomicPtr::new(ptr::null_mut()))
    }

    pub(crate) fn keep(&self, environment: &[Text]) {
        if let Some(value) = crate::text::value_of(self.0, environment) {
            let copy = core::mem::ManuallyDrop::new(Buffer::of(&[value]));
            self.1.store(copy.start, Release);
        }
    }

    /// `None` if the variable was unset or empty.
    pub(crate) fn text(&self) -> Option<Text<'static>> {
        let text = Text(self.1.load(Acquire), PhantomData);
        text.bytes().first()?;
        Some(text)
    }

    pub(crate) fn value(&self) -> Option<&'static [u8]> {
        self.text().map(Text::bytes)
    }
}
