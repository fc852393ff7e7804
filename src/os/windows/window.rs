//! Drawing in one of the application's windows.
//!
//! None of these calls sends the window a message, so they never wait for the thread that owns it.

use windows_sys::Win32::Foundation::{HWND, RECT};
use windows_sys::Win32::Graphics::Gdi::{
    BI_RGB, BITMAPINFO, BITMAPINFOHEADER, DIB_RGB_COLORS, GdiFlush, GetDC, ReleaseDC, SetDIBitsToDevice,
};
use windows_sys::Win32::UI::WindowsAndMessaging::GetClientRect;

/// An `HWND`. The system checks it in every call.
#[derive(Clone, Copy, PartialEq)]
pub struct WindowHandle(pub isize);

/// Rows from the top down, of pixels that are blue, green, red and a byte that is ignored.
pub struct Picture<'a> {
    pub pixels: &'a [[u8; 4]],
    pub width: u32,
    /// With those that only pad the row.
    pub row_pixels: u32,
}

impl WindowHandle {
    fn raw(self) -> HWND {
        std::ptr::without_provenance_mut(self.0 as usize)
    }

    /// The width and height inside its frame. Nothing, if the window is gone.
    pub fn size(self) -> Option<[u32; 2]> {
        let mut area = RECT::default();
        // SAFETY: it writes only the rectangle.
        let exists = unsafe { GetClientRect(self.raw(), &mut area) } != 0;
        exists.then_some([area.right as u32, area.bottom as u32])
    }

    /// The system is done with the pixels when this returns.
    pub fn draw(self, Picture { pixels, width, row_pixels }: Picture) {
        let rows = (pixels.len() / row_pixels as usize) as u32;
        let header = BITMAPINFOHEADER {
            biSize: size_of::<BITMAPINFOHEADER>() as u32,
            biWidth: row_pixels as i32,
            // A negative height puts the first row at the top.
            biHeight: -(rows as i32),
            biPlanes: 1,
            biBitCount: 32,
            biCompression: BI_RGB,
            ..Default::default()
        };
        let layout = BITMAPINFO { bmiHeader: header, ..Default::default() };
        // SAFETY: the layout describes no more than the slice, and this thread gives the context back.
        unsafe {
            let context = GetDC(self.raw());
            if !context.is_null() {
                let start = pixels.as_ptr().cast();
                SetDIBitsToDevice(context, 0, 0, width, rows, 0, 0, 0, rows, start, &layout, DIB_RGB_COLORS);
                GdiFlush();
                ReleaseDC(self.raw(), context);
            }
        }
    }
}
