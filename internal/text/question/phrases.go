package question

// Each list has phrases between bars, in English, Japanese, Korean and Chinese. They are matched against a sentence
// in lower case that has spaces for its punctuation, "^ " at its start and " $" at its end.
const (
	// questionEndings make a question without a question mark.
	questionEndings = "ますか $|ですか $|ょうか $|ませんか $" +
		"|할까요 $|될까요 $|을까요 $|들까요 $|릴까요 $|습니까 $|합니까 $|입니까 $" +
		"|吗 $|嗎 $"

	// offers ask for leave to do something.
	offers = " should i | shall i | may i |^ can i | want me to | like me to | do you want | would you like | would you prefer | do you prefer " +
		"|よろしいで|てもいいですか|てもよいですか" +
		"|해도 될까요|시겠습니까|시겠어요" +
		"|需要我|要我|要不要"

	// aimedAtReader marks a question that is for the reader, although the agent goes on after it.
	aimedAtReader = " you | your | we | i | which | should | ok | okay | proceed | continue | ready | intended | intentional | deliberate | expected | or " +
		"|ますか|ですか|ょうか|ませんか|どちら|どっち" +
		"|까요|나요|가요|니까|세요" +
		"|你|您|吗|嗎|是否|哪个|哪個|哪种|哪種|还是|還是"

	// rhetorical marks a question that the agent goes on to answer.
	rhetorical = "^ why |^ so why |^ how did |^ what did |^ what was |なぜ|どうして|^ 왜 |었을까요|였을까요|为什么|為什麼|为何"

	// reportsWords introduces someone else's question without quotation marks.
	reportsWords = " now reads | now says | now asks | now prints | now shows | i wondered "

	// announcesQuestions comes before a list of questions for the reader.
	announcesQuestions = " questions | question | clarify | clarification | i need | confirm | before i | tell me | let me know | decide " +
		"|確認したい|確認させて|質問|教えて" +
		"|질문|확인이 필요|확인하고 싶|알려" +
		"|个问题|個問題|确认|確認一下|告诉我"

	// demands say that the agent waits, whatever else the sentence has.
	demands = " please confirm | please choose | please pick | please select | please decide | please clarify | please advise | please approve " +
		"| let me know which | let me know whether | let me know how you'd like | let me know how you want | let me know how you would like " +
		"| waiting for your | awaiting your | i need your | i need you to | i need to know | once you confirm | once you approve " +
		"|^ your call $|^ reply x|^ reply with | please reply |^ say the word and " +
		"|選んでください|選択してください|お選びください|指示をお待ち|ご指示ください|返信してください|ご判断|か ご確認|かご確認|前にご確認" +
		"|선택해 주|선택해주|결정해 주|결정해주|승인해 주|승인해주|골라 주|골라주|전에 확인 부탁|전에 확인해 주" +
		"|请选择|請選擇|请从|请确认是否|請確認是否|前请确认|前請確認|请决定|等你确认|等您确认|等你確認|你来定|你来决定"

	// requests ask for something that the agent lacks, unless a condition makes them a courtesy.
	requests = "^ tell me | please tell me | please provide | please share | please paste | please send | please specify " +
		"|教えてください|お知らせください|お聞かせください" +
		"|알려 주세요|알려주세요|말씀해 주세요|말씀해주세요" +
		"|请告诉我|請告訴我|请提供|請提供"
	conditions = " if | when | whenever |あれば|ましたら|あったら|場合|いつでも|お気軽|면 |언제든|如果|如有|如需|若|随时|隨時"
	choices    = " which |どちら|どれ|어느 |여부|哪"

	courtesies = " anything else | with something else | any other question| any questions | any more questions | how can i help | how can i assist " +
		"| what can i help | what can i do for | what else | make sense $| that help $| this help $| answer your question | work on next " +
		"| work on today | feel free | hope that | hope this |^ thanks $|^ thank you $|^ let me know $" +
		"|他に何か|ほかに何か|他にご|ほかにご|他にも何か|お手伝いできる|何をお手伝い|ご不明|お気軽" +
		"|더 필요한|도와드릴 일|도와드릴 것|무엇을 도와|다른 질문|궁금한 점|궁금하신" +
		"|还有其他|還有其他|还有什么|還有什麼|还有别的|还需要我做什么|有什么可以帮|有什麼可以幫"
	alternatives = " or something else | or anything else | before i | or do you | or would you |それとも|아니면|还是|還是"
)
