"""Where each language's pages are, and the words that are generated into them."""

from pathlib import Path

from oneloop.chapters import ROOT, Chapter, source

WORDS = {
    "en": {
        "diagram": "The loop, with the new part marked",
        "picture": "A demo: the agent writes a file, fails to run it, and tries again",
        "chapters": "| Chapter | The idea | Its lines | Details |",
        "evidence": "| Chapter | Passed without it | Passed with it | Steps | Tokens |",
        "chart": "Each chapter's passes, without its mechanism and with it",
        "without": "without the mechanism",
        "with": "with the mechanism",
        "measured": "This is the local model's score, with a 95% interval. [The evidence]({}) has "
        "the tasks, and explains the result. The first command below shows two recorded runs, and "
        "needs no model. The second repeats the measurement; leave out `--model local` to use your "
        "own model.",
    },
    "vi": {
        "diagram": "Vòng lặp, với phần mới được đánh dấu",
        "picture": "Bản demo trong terminal: agent viết một file, chạy không được, rồi thử lại",
        "chapters": "| Chương | Ý tưởng | Số dòng | Chi tiết |",
        "evidence": "| Chương | Đạt khi không có | Đạt khi có | Bước | Token |",
        "chart": "Số bài đạt của mỗi chương, khi không có và khi có cơ chế của chương",
        "without": "không có cơ chế",
        "with": "có cơ chế",
        "measured": "Đây là điểm của model chạy tại máy, kèm khoảng tin cậy 95%. "
        "[Trang bằng chứng]({}) mô tả các bài và giải thích kết quả. Lệnh thứ nhất dưới đây cho "
        "xem hai lần chạy đã ghi lại, và không cần model. Lệnh thứ hai lặp lại phép đo; bỏ "
        "`--model local` để dùng model của bạn.",
        "translated": "*Trang này do một model dịch từ [bản tiếng Anh]({}), và chưa được người bản "
        "ngữ nào duyệt. Nếu thấy chỗ sai, bạn hãy mở issue hoặc pull request ở repository của khóa "
        "học, kèm tên trang, câu sai và câu bạn đề xuất.*",
    },
}


def original_of(page: Path) -> Path:
    """The English page that this one translates. For an English page, itself."""
    if page.is_relative_to(ROOT / "docs/vi"):
        return ROOT / "docs" / page.relative_to(ROOT / "docs/vi")
    return page.with_name(page.name.replace(".vi.", "."))


def language_of(page: Path) -> str:
    return "en" if original_of(page) == page else "vi"


def lesson_of(chapter: Chapter, language: str) -> Path:
    return ROOT / ("docs" if language == "en" else "docs/vi") / f"chapters/{chapter.name}.md"


def heading_of(chapter: Chapter, language: str) -> tuple[str, str]:
    """The title and the idea. A translated lesson starts with both."""
    if language == "en":
        return chapter.heading
    title, idea = source(lesson_of(chapter, language)).split("\n\n")[:2]
    return title.removeprefix(f"# {chapter.short} "), " ".join(idea.strip("*").split())
