//! Windows' own task dialogs, which follow its scaling and work with its screen reader.

use std::ptr;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gpu_ready_windows::{Dialog, Tone};
use windows_sys::Win32::Foundation::{HWND, LPARAM, S_OK, WPARAM};
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::UI::Controls::*;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    HWND_NOTOPMOST, HWND_TOPMOST, IDCANCEL, PostMessageW, SWP_NOMOVE, SWP_NOSIZE,
    SetForegroundWindow, SetWindowPos,
};
use windows_sys::core::{HRESULT, PCWSTR};
use windows_sys::w;

use super::wide;

const FIRST_CHOICE: i32 = 100;
/// The resource that build.rs adds.
const OWN_ICON: PCWSTR = ptr::without_provenance(1);
/// In quarters of a character.
const WIDTH: u32 = 300;
/// A quicker step shows no window.
const UNNOTICED: Duration = Duration::from_millis(500);

pub fn show(dialog: &Dialog) -> Option<usize> {
    let [heading, text, details] =
        [&dialog.heading, &dialog.text, &dialog.details].map(|it| wide(it));
    // In a command link, a second line is the note, and a lone ampersand would vanish.
    let labels = Vec::from_iter(dialog.choices.iter().map(|choice| {
        let label = format!("{}\n{}", choice.label, choice.note);
        wide(label.replace('&', "&&").trim_end())
    }));
    let buttons =
        Vec::from_iter(
            (FIRST_CHOICE..)
                .zip(&labels)
                .map(|(id, label)| TASKDIALOG_BUTTON {
                    nButtonID: id,
                    pszButtonText: label.as_ptr(),
                }),
        );
    let (icon, closer) = match dialog.tone {
        Tone::Question => (OWN_ICON, TDCBF_CANCEL_BUTTON),
        Tone::Caution => (TD_WARNING_ICON, TDCBF_CANCEL_BUTTON),
        Tone::Problem => (TD_WARNING_ICON, TDCBF_CLOSE_BUTTON),
    };
    let mut config = TASKDIALOGCONFIG {
        pszContent: text.as_ptr(),
        dwCommonButtons: closer,
        pfCallback: Some(come_to_front),
        ..plain(&heading, icon)
    };
    if !buttons.is_empty() {
        config.dwFlags |= TDF_USE_COMMAND_LINKS;
        config.nDefaultButton = FIRST_CHOICE;
        (config.cButtons, config.pButtons) = (buttons.len() as u32, buttons.as_ptr());
    }
    if dialog.tone == Tone::Caution {
        config.nDefaultButton = IDCANCEL;
    }
    if !dialog.details.is_empty() {
        config.dwFlags |= TDF_EXPANDED_BY_DEFAULT | TDF_EXPAND_FOOTER_AREA;
        config.pszExpandedInformation = details.as_ptr();
    }
    let index = usize::try_from(run(&config) - FIRST_CHOICE).ok();
    index.filter(|index| *index < buttons.len())
}

/// A window with a moving bar, for as long as this lives.
pub struct Progress(Option<(Sender<()>, JoinHandle<()>)>);

impl Progress {
    pub fn show(activity: &str) -> Self {
        let (heading, (is_wanted, ending)) = (wide(&format!("{activity}…")), mpsc::channel());
        let thread = thread::spawn(move || {
            if ending.recv_timeout(UNNOTICED) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            // No step can be stopped safely half-way, so the button does not claim to.
            let hide = TASKDIALOG_BUTTON {
                nButtonID: IDCANCEL,
                pszButtonText: w!("Hide"),
            };
            let mut config = TASKDIALOGCONFIG {
                pszContent: w!("GPU Ready goes on by itself when this is done."),
                cButtons: 1,
                pButtons: &hide,
                pfCallback: Some(follow_work),
                lpCallbackData: &raw const ending as isize,
                ..plain(&heading, OWN_ICON)
            };
            config.dwFlags |= TDF_SHOW_MARQUEE_PROGRESS_BAR | TDF_CALLBACK_TIMER;
            run(&config);
        });
        Self(Some((is_wanted, thread)))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((is_wanted, thread)) = self.0.take() {
            drop(is_wanted);
            thread.join().ok();
        }
    }
}

fn plain(heading: &[u16], icon: PCWSTR) -> TASKDIALOGCONFIG {
    TASKDIALOGCONFIG {
        cbSize: size_of::<TASKDIALOGCONFIG>() as u32,
        // SAFETY: with no name, it gives this program's own module.
        hInstance: unsafe { GetModuleHandleW(ptr::null()) },
        dwFlags: TDF_ALLOW_DIALOG_CANCELLATION | TDF_CAN_BE_MINIMIZED,
        pszWindowTitle: w!("GPU Ready"),
        pszMainInstruction: heading.as_ptr(),
        Anonymous1: TASKDIALOGCONFIG_0 { pszMainIcon: icon },
        cxWidth: WIDTH,
        ..Default::default()
    }
}

/// Gives the id of the button that closed it, or 0.
fn run(config: &TASKDIALOGCONFIG) -> i32 {
    let mut button = 0;
    // SAFETY: both callers keep all that the configuration points to until this returns.
    unsafe { TaskDialogIndirect(config, &mut button, ptr::null_mut(), ptr::null_mut()) };
    button
}

/// A program that Linux started has no right to the focus, and would open behind the app.
unsafe extern "system" fn come_to_front(
    window: HWND,
    event: u32,
    _: WPARAM,
    _: LPARAM,
    _: isize,
) -> HRESULT {
    if event.cast_signed() == TDN_CREATED {
        // SAFETY: Windows passes the dialog's own window.
        unsafe {
            for layer in [HWND_TOPMOST, HWND_NOTOPMOST] {
                SetWindowPos(window, layer, 0, 0, 0, 0, SWP_NOMOVE | SWP_NOSIZE);
            }
            SetForegroundWindow(window);
        }
    }
    S_OK
}

unsafe extern "system" fn follow_work(
    window: HWND,
    event: u32,
    _: WPARAM,
    _: LPARAM,
    data: isize,
) -> HRESULT {
    // SAFETY: `data` is the receiver in `Progress::show`, on this thread, which outlives the dialog.
    let ending = unsafe { &*(data as *const Receiver<()>) };
    let (message, value) = match event.cast_signed() {
        TDN_CREATED => (TDM_SET_PROGRESS_BAR_MARQUEE, 1),
        TDN_TIMER if ending.try_recv() == Err(TryRecvError::Disconnected) => {
            (TDM_CLICK_BUTTON, IDCANCEL as usize)
        }
        _ => return S_OK,
    };
    // SAFETY: Windows passes the dialog's own window, and neither message holds a pointer.
    unsafe { PostMessageW(window, message as u32, value, 0) };
    S_OK
}
