/* Code generated from src by go generate. DO NOT EDIT. */
var commands=/(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;var joiningLetter=`[${["Arabic","Syriac","Devanagari","Bengali","Gurmukhi","Gujarati","Oriya","T\
amil","Telugu","Kannada","Malayalam","Sinhala"].map(script=>String.raw`\p{scx=${script}}`).join("")}]`;var atWork=[String.raw`(?<=${joiningLetter})(?<=[\p{L}\p{M}])[\u200c\u200d](?=${joiningLetter})(?=[\p{L}\p{M}])`,
String.raw`(?<=\p{Extended_Pictographic})\ufe0f`,String.raw`(?<=[\d#*])\ufe0f(?=\u20e3)`,String.raw`(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})`].
join("|");var hidden=String.raw`[\p{Cf}\p{Default_Ignorable_Code_Point}]`;var invisible=new RegExp(`(?=${hidden})(?!${atWork})${hidden}`,"gu");var pieceChars=4e3;
var graphemes=new Intl.Segmenter;function spell(character){return character.split("").map(unit=>`\\u${unit.charCodeAt(0).toString(16).padStart(4,"0")}`).join("")}
function inert(text){return text.replaceAll("\r\n","\n").replace(commands,spell)}function exact(text){return text.replace(invisible,spell)}function clipped(text,chars){
if(text.length<=chars)return text;return text.slice(0,graphemes.segment(text.slice(0,chars+2)).containing(chars).index||chars)}function pieces(text){const found=[];
for(let from=0;from<text.length;){let piece=clipped(text.slice(from,from+pieceChars+2),pieceChars);const gap=piece.lastIndexOf("\n")+1||piece.lastIndexOf(" ")+1;
if(gap>0&&from+piece.length<text.length)piece=piece.slice(0,gap);found.push(h("span",{class:"piece"},piece));from+=piece.length}return found}function h(tag,attributes={},...children){
const element=document.createElement(tag);for(const[name,value2]of Object.entries(attributes)){if(typeof value2==="function")element.addEventListener(name.slice(
"on".length),value2);else if(value2!==void 0&&value2!==false)element.setAttribute(name,value2===true?"":String(value2))}append(element,children);return element}
function append(parent,child){if(Array.isArray(child))for(const each of child)append(parent,each);else if(typeof child==="string"&&child.length>pieceChars)append(
parent,pieces(child));else if(child)parent.append(typeof child==="string"?inert(child):child)}function fill(parent,...children){const focused=document.activeElement;
const name=focused instanceof HTMLElement&&parent.contains(focused)?focused.dataset.focus:void 0;parent.replaceChildren();append(parent,children);if(name)[...parent.
querySelectorAll("[data-focus]")].find(element=>element.dataset.focus===name)?.focus()}function place(element,from,to){element.style.left=`${from*100}%`;if(to!==
void 0)element.style.width=`${(to-from)*100}%`;return element}function atEnd({scrollTop,scrollHeight,clientHeight}){return scrollTop+clientHeight>=scrollHeight-
2}function badge(state,text=state){return h("span",{class:"badge","data-state":state},text)}function facts(entries){return h("dl",{class:"facts"},entries.map(([
name,value2])=>value2&&h("div",{},h("dt",{},name),h("dd",{},value2))))}function panel(title,...children){return h("section",{class:"panel","aria-label":title},children)}var storageKey="fabric-token";function token(){return sessionStorage.getItem(storageKey)}function setToken(value2){sessionStorage.setItem(storageKey,value2)}function tokenIn(address2){
return/#token=([!-~]+)$/.exec(address2)?.[1]}var pollMs=1e3;var restFactor=4;var longestRestMs=3e4;var patienceMs=3e3;function address(path,query={}){const entries=Object.entries(query).flatMap(([name,value2])=>value2?
[[name,String(value2)]]:[]);return entries.length>0?`${path}?${new URLSearchParams(entries)}`:path}var Refusal=class extends Error{constructor(message2,status){
super(message2);this.status=status}status};function isMissing(error){return error instanceof Refusal&&error.status===404}async function request(path,init,bearer=token()){
const headers={"Fabric-Page":"1",...bearer&&{Authorization:`Bearer ${bearer}`}};const response=await fetch(`api/${path}`,{...init,headers}).catch(()=>{throw new Error(
'"fabric ui" does not answer')});if(response.ok)return response;throw new Refusal(response.status===401?"this tab lacks the page's token":(await response.text()).
trim(),response.status)}async function get(path,query,signal){return(await request(address(path,query),{signal})).json()}async function getRuns(query,signal){let page=await get(
"runs",query,signal);while(page.runs.length===0&&page.next)page=await get("runs",{...query,cursor:page.next},signal);return page}function messageOf(error){return error instanceof
Error?error.message:String(error)}var troubleNotice=h("p",{class:"notice trouble",role:"alert"});var troubles=new Map;function setTrouble(poller,text){if(text)troubles.
set(poller,text);else troubles.delete(poller);const[first]=troubles.values();const notice=first?`This page may be out of date: ${first}. Still trying\u2026`:"";
if(troubleNotice.textContent!==notice)fill(troubleNotice,notice)}var resting=new Set;function wakePolls(){for(const end of resting)end()}async function rest(ms){
const{promise,resolve}=Promise.withResolvers();setTimeout(resolve,ms);resting.add(resolve);await promise;resting.delete(resolve);if(document.hidden)await new Promise(
shown=>document.addEventListener("visibilitychange",shown,{once:true}))}async function poll(signal,work,{everyMs=pollMs,refused}={}){const poller=Symbol();let tookBefore=0;
while(!signal.aborted){const began=performance.now();const late=setTimeout(()=>troubles.has(poller)||setTrouble(poller,"the fleet is slow to answer"),patienceMs);
let took=0;try{if(await work(()=>clearTimeout(late))==="done")break;took=performance.now()-began;setTrouble(poller,"")}catch(error){if(signal.aborted)break;if(refused&&
error instanceof Refusal&&(error.status===400||error.status===403)){refused(error.message);break}setTrouble(poller,messageOf(error))}finally{clearTimeout(late)}
await rest(Math.min(longestRestMs,Math.max(everyMs,restFactor*Math.min(took,tookBefore))));tookBefore=took}setTrouble(poller,"")}var dayAndTime=new Intl.DateTimeFormat("en-GB",{weekday:"short",day:"numeric",month:"short",year:"numeric",hour:"2-digit",minute:"2-digit",second:"2-digit"});var dayAndMinute=new Intl.
DateTimeFormat("en-GB",{day:"numeric",month:"short",hour:"2-digit",minute:"2-digit"});var zone=new Intl.DateTimeFormat("en-GB",{timeZoneName:"short"});var numbers=new Intl.
NumberFormat("en-US");function zoneName(date=new Date){return zone.formatToParts(date).find(part=>part.type==="timeZoneName")?.value??""}function moment(at,withZone=true){
const date=new Date(at);if(Number.isNaN(date.getTime()))return h("span",{},String(at));const text=dayAndTime.format(date).replaceAll(",","");return h("time",{title:date.
toISOString()},withZone?`${text} ${zoneName(date)}`:text)}function shortMoment(at){const time=moment(at);if(time.title)time.textContent=dayAndMinute.format(at).
replaceAll(",","");return time}var awaited={host:"its host",approval:"a decision",engine:"a node with its engine"};function describeWait(wait){const what=[awaited[wait.
for],...(wait.events??[]).map(name=>`the event ${exact(JSON.stringify(name))}`)];return[what.filter(Boolean).join(" or ")||"the end of a sleep",", until ",moment(
wait.until)]}function duration(ms){const pair=(large,largeName,small,smallName)=>`${Math.floor(ms/large)} ${largeName} ${Math.floor(ms%large/small)} ${smallName}`;
if(ms<1e3)return`${Math.round(ms)} ms`;if(ms<6e4)return`${(ms/1e3).toFixed(ms<1e4?2:1)} s`;if(ms<36e5)return pair(6e4,"min",1e3,"s");if(ms<864e5)return pair(36e5,
"h",6e4,"min");return pair(864e5,"d",36e5,"h")}function figure(number){return numbers.format(number)}function count(number,noun){return`${figure(number)} ${noun}${number===
1?"":"s"}`}var about={label:"",tenant:"",by:"",decides:false,signedIn:false};var aboutEveryMs=3e3;var changes=new EventTarget;var tabs=new BroadcastChannel("fabric-token");
function onSessionChange(listener,signal){changes.addEventListener("change",listener,{signal})}function update(latest){if(JSON.stringify(latest)===JSON.stringify(
about))return;Object.assign(about,latest);changes.dispatchEvent(new Event("change"))}async function tryToken(candidate){try{const latest=await(await request("ab\
out",{},candidate)).json();if(!latest.signedIn)return false;setToken(candidate);update(latest);wakePolls();return true}catch(error){if(error instanceof Refusal&&
error.status===401)return false;throw error}}function takeTokenFromAddress(){const given=tokenIn(location.hash);if(!given)return;setToken(given);history.replaceState(
null,"",location.pathname+location.search);wakePolls()}function watchSession(locked){takeTokenFromAddress();addEventListener("hashchange",takeTokenFromAddress);
tabs.addEventListener("message",({data})=>{if(data===null&&token())tabs.postMessage(token());else if(data&&!about.signedIn)tryToken(data).catch(()=>{})});void poll(
new AbortController().signal,async()=>{try{update(await get("about",{}))}catch(error){if(!(error instanceof Refusal&&error.status===401))throw error;update({...about,
signedIn:false});locked()}if(!about.signedIn)tabs.postMessage(null)},{everyMs:aboutEveryMs})}function askForToken(){if(document.querySelector("dialog[open]"))return;
const input=h("input",{type:"password",required:true,pattern:"[ -~]+",title:"ASCII characters",autocomplete:"current-password"});const problem=h("p",{class:"pro\
blem",role:"alert"});const submit=async event=>{event.preventDefault();const typed=input.value.trim();try{if(await tryToken(tokenIn(typed)??typed))dialog.close();else
fill(problem,"That token is wrong.")}catch(error){fill(problem,error.message)}};const open=new AbortController;const closed=()=>{open.abort();dialog.remove()};const dialog=h(
"dialog",{"aria-label":"Sign in",onclose:closed},h("form",{onsubmit:submit},h("h2",{},"This page needs its token"),h("p",{},'Paste the address that "fabric ui" \
printed, or the value of its --http-token.'),problem,h("label",{},"Token",input),h("button",{class:"primary"},"Sign in"),h("button",{type:"button",onclick:()=>dialog.
close()},"Cancel")));onSessionChange(()=>about.signedIn&&dialog.close(),open.signal);document.body.append(dialog);dialog.showModal()}var namedCalls=5;function failed(attempt){return attempt!==void 0&&attempt.fate!=="sending"&&attempt.rows.some(row2=>!row2.mine)}function receipt({wanted,rows,fate,
problem}){const recorded=rows.filter(row2=>row2.mine).length;const open=rows.filter(row2=>row2.waiting).length;if(fate==="refused")return open===rows.length?`No\
thing was recorded: ${problem}.`:"Nothing was recorded.";if(open>0&&fate==="sending")return"Sending\u2026";if(open>0&&fate==="unanswered")return"No answer came,\
 so your decision may or may not be recorded. This card will show it if it is, and sending it again is safe.";return[recorded>0&&`You ${wanted} ${count(recorded,
"call")}, and that is recorded.`,recorded<rows.length&&`Your decision on ${count(rows.length-recorded,"call")} was not recorded.`].filter(Boolean).join(" ")}function fateOf({
standing:{state,decision},question}){switch(state){case"expired":return["Expired: nobody decided by ",moment(question.expires),", which is a denial."];case"with\
drawn":return"Withdrawn: the run stopped or returned before anybody decided.";case"gone":return"Gone: the journal no longer holds what was shown.";default:return[
`Already ${state} by ${decision.by}`,decision.at!==void 0&&[" at ",moment(decision.at)],decision.reason&&`: ${decision.reason}`,"."]}}function settledElsewhere(rows){
const groups=Map.groupBy(rows.filter(row2=>!row2.waiting&&!row2.mine),({standing})=>`${standing.state} ${standing.decision?.by}`);return[...groups.values()].map(
group=>{const calls=group.length>namedCalls?count(group.length,"call"):`Call${group.length>1?"s":""} ${group.map(row2=>row2.held.call).join(", ")}`;return[group.
length<rows.length&&`${calls}: `,fateOf(group[0])]})}function prospect(waiting){const expires=waiting.reduce((first,row2)=>Math.min(first,row2.question.expires),
Infinity);return[about.signedIn?["You decide as ",h("b",{},about.by),"."]:h("b",{},"Sign in to decide: this tab lacks the page's token.")," If nobody decides by\
 ",moment(expires),", that is a denial."]}function progress(rows){const approved=rows.flatMap(({standing})=>standing.state==="approved"&&standing.progress||[]);
const counts=[...Map.groupBy(approved,state=>state)].map(([state,calls])=>`${figure(calls.length)} ${state}`);return counts.length>0&&`Approved calls: ${counts.
join(", ")}. `}function runState({status,ended,stopping,wait},rows){if(ended)return`The run has ended as ${status}.`;if(stopping)return"The run is stopping.";if(wait?.
for==="host"){return[h("b",{},"The run needs a host")," by ",moment(wait.expires),". Have its host submit the same ID again, or add its --mcp and --require-appr\
oval to ",h("code",{},wait.attach)]}if(wait?.for==="engine")return["The run needs a node with its engine by ",moment(wait.expires),"."];if(wait?.for==="sleep")return[
"The run sleeps until ",moment(wait.expires)," at the latest."];if(rows.some(({standing})=>standing.state==="approved"&&standing.progress==="not started"))return"\
They start once the run's host answers.";return!rows.some(row2=>row2.waiting)&&(wait?"The run waits for a decision on other calls.":"The run is going on.")}function account(rows,run,attempt){
const waiting=rows.filter(row2=>row2.waiting);const next=run&&[progress(rows),runState(run,rows)];const sentences=[attempt&&h("span",{class:"receipt"},receipt(attempt)),
...settledElsewhere(rows),next,waiting.length>0&&prospect(waiting)];return sentences.map(sentence=>sentence&&[sentence," "])}var armingMs=600;var watched=new Set;var Arming=class{constructor(element,changed,signal){this.element=element;this.changed=changed;watched.add(this);signal.addEventListener(
"abort",()=>watched.delete(this))}element;changed;armed=false;place;timer;locate(){const{x,y}=this.element.getBoundingClientRect();const{scrollTop=0,scrollHeight=0}=this.
element.closest("main")??{};const before=this.place;const now=this.place={onScreen:`${Math.round(x)} ${Math.round(y)}`,inPage:`${Math.round(x)} ${Math.round(y+scrollTop)}`,
pageHeight:scrollHeight};return!before||now.onScreen!==before.onScreen&&(now.inPage!==before.inPage||now.pageHeight<before.pageHeight)}restart(){clearTimeout(this.
timer);this.timer=setTimeout(()=>this.set(true),armingMs);this.set(false)}set(armed){if(this.armed===armed)return;this.armed=armed;this.changed()}};function moved(){
return[...watched].filter(each=>each.locate())}function disarmMoved(){for(const each of moved())each.restart()}new MutationObserver(disarmMoved).observe(document.
body,{subtree:true,childList:true,attributes:true,characterData:true});addEventListener("resize",disarmMoved);addEventListener("scroll",moved,{capture:true});var prefix="fabric-draft ";function read(name){return JSON.parse(localStorage.getItem(name)??"null")}var graceMs=864e5;for(const name of Object.keys(localStorage)){
if(name.startsWith(prefix)&&read(name).until+graceMs<Date.now())localStorage.removeItem(name)}function draft(key){return read(prefix+key)?.text??""}function saveDraft(key,text,until){
if(text)localStorage.setItem(prefix+key,JSON.stringify({text,until}));else localStorage.removeItem(prefix+key)}var maxColouredChars=1e5;var maxIndent=16;var oneLineChars=100;var keywords="as|async|await|break|case|catch|class|const|continue|default|delete|do|else|enum|ex\
port|extends|finally|for|function|if|import|in|instanceof|interface|let|new|of|return|satisfies|switch|throw|try|type|typeof|var|void|while|yield";var codeToken=new RegExp(
[String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))`,String.raw`(?<string>"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?|${"`(?:[^`\\\\]|\\\\[^])*`?"})`,String.raw`(?<tool>\btools\.[\w$]+)`,
String.raw`(?<!\.)\b(?:(?<keyword>${keywords})|(?<number>\d[\w.]*|true|false|null|undefined))\b`,String.raw`[\w$]+|[^]`].join("|"),"g");var jsonToken=/(?<key>"[^"\\]*(?:\\.[^"\\]*)*"(?=\s*:))|(?<string>"[^"\\]*(?:\\.[^"\\]*)*"?)|(?<number>[\w.+-]+)|\{\}|\[\]|\S/g;
function kindOf(match){return Object.keys(match.groups).find(name=>match.groups[name]!==void 0)}function coloured(kind,text){return kind?h("span",{class:`token-${kind}`},
exact(text)):exact(text)}function highlightCode(lines){const code=lines.join("\n");if(code.length>maxColouredChars)return lines.map(line=>[exact(line)]);const result=[
[]];for(const match of code.matchAll(codeToken)){match[0].split("\n").forEach((piece,index)=>{if(index>0)result.push([]);if(piece)result.at(-1).push(coloured(kindOf(
match),piece))})}return result}function*tokensOf(json){for(const match of json.matchAll(jsonToken))yield{text:match[0],kind:kindOf(match)}}function depthChange({
text}){return text==="{"||text==="["?1:text==="}"||text==="]"?-1:0}function layOut(tokens,oneLine){const parts=[];let depth=0;const gap=()=>oneLine?" ":`
${"  ".repeat(Math.min(Math.max(depth,0),maxIndent))}`;for(const token2 of tokens){const change=depthChange(token2);depth+=change;if(change<0)parts.push(gap());
parts.push(coloured(token2.kind,token2.text));if(change>0||token2.text===",")parts.push(gap());else if(token2.text===":")parts.push(" ")}return parts}function highlightJSON(json){
return json.length>maxColouredChars?exact(json):layOut(tokensOf(json),json.length<=oneLineChars)}var folding={fromChars:600,members:40,tokensOfMember:30,charsOfToken:200};
function foldJSON(json){if(json.length<folding.fromChars)return void 0;const kept=[];const leaveOut=chars=>kept.push({kind:"folded",text:`\u2026 ${count(chars,"\
more character")}`});let[depth,members,spent,skipped]=[0,1,0,0];let skipping=0;for(const token2 of tokensOf(json)){const change=depthChange(token2);depth+=change;
if(skipping>0&&depth>=skipping){skipped+=token2.text.length;continue}if(skipping>0)leaveOut(skipped);[skipping,skipped]=[0,0];const text=clipped(token2.text,folding.
charsOfToken);kept.push({...token2,text});if(text!==token2.text)leaveOut(token2.text.length-text.length);if(depth===1&&token2.text===",")[members,spent]=[members+
1,0];const full=depth>1?++spent>folding.tokensOfMember:members>folding.members;if(full&&(change>0||token2.text===","))skipping=depth}return kept.some(token2=>token2.
kind==="folded")?layOut(kept,false):void 0}function argumentsOf({args}){const folded=foldJSON(args);const body=h("pre",{},folded??highlightJSON(args));if(folded)body.append(h("button",{onclick:()=>fill(body,
highlightJSON(args))},`Show all ${figure(args.length)} characters`));return body}var Row=class{constructor(run,held,ticked){this.held=held;this.question=held.question;
this.draftKey=JSON.stringify([run.tenant,run.id,held.call,held.digest]);const changed=()=>{this.tick(this.box.checked);ticked()};this.box=h("input",{type:"check\
box",checked:!draft(this.draftKey),"aria-label":`Call ${held.call}`,onchange:changed});this.element=h("li",{},h("label",{},this.box,h("span",{class:"number"},String(
held.call)),h("b",{},exact(this.question.name))),argumentsOf(this.question),this.note);this.draw()}held;element;question;standing={state:"waiting"};mine=false;box;note=h(
"p",{class:"standing"});draftKey;get waiting(){return this.standing.state==="waiting"}get ticked(){return this.waiting&&this.box.checked}tick(ticked){this.box.checked=
ticked;saveDraft(this.draftKey,ticked?"":"unticked",this.question.expires)}update({state,decision,progress:progress2}){if(this.standing.decision&&!decision)return;
const next={state,decision,progress:progress2};if(JSON.stringify(next)===JSON.stringify(this.standing))return;this.standing=next;this.draw()}draw(){const{state,
decision}=this.standing;const detail=state==="waiting"?["until ",shortMoment(this.question.expires)]:decision&&[state!=="expired"&&`by ${decision.by} `,decision.
at!==void 0&&shortMoment(decision.at)];this.box.disabled=!this.waiting;fill(this.note,badge(state)," ",detail)}};function explained(rows,descriptions){const cause=row2=>JSON.
stringify([row2?.question.name,row2?.question.line,row2?.question.reason]);return rows.map((row2,index)=>{const{name,line,source="",reason}=row2.question;return[
cause(row2)!==cause(rows[index-1])&&h("li",{class:"why"},descriptions[name]&&h("p",{},h("b",{},exact(name)),": ",descriptions[name]),line!==void 0&&h("p",{},`Li\
ne ${line}: `,h("code",{},highlightCode([source]))),reason&&h("p",{},"Held because: ",reason)),row2.element]})}var answerMs=2e4;function surelyUnsent(error){return error instanceof Refusal&&(error.status<500||error.status===503)}var Card=class{constructor(run,calls,setting){
this.run=run;this.setting=setting;const shown=run;this.name={tenant:shown.tenant,run:shown.id};this.rows=calls.map(held=>new Row(shown,held,()=>this.drawControls()));
this.reason.value=draft(JSON.stringify(this.name));this.arming=new Arming(this.approve,()=>this.drawControls(),setting.signal);this.element=h("section",{class:"\
card approval","aria-label":`Approvals of ${shown.id}`},h("header",{},setting.heading(shown,`${count(calls.length,"call")} held for a decision`)),h("ul",{},explained(
this.rows,shown.descriptions)),h("footer",{},h("label",{},this.all,"All"),this.reason,this.deny,this.approve),this.outcome);onSessionChange(()=>this.draw(),setting.
signal);this.draw()}run;setting;element;name;rows;all=h("input",{type:"checkbox",onclick:()=>this.tickAll()});reason=h("input",{"aria-label":"Reason",placeholder:"\
Reason, for the journal. On a denial, the program reads it too.",oninput:()=>this.saveReason()});approve=h("button",{class:"primary",onclick:click=>click.detail<
2&&this.send("approved")});deny=h("button",{class:"danger",onclick:click=>click.detail<2&&this.send("denied")});outcome=h("p",{class:"outcome",role:"status",tabindex:-1});arming;attempt;update(run){
const calls=new Map(run?.calls.map(held=>[held.call,held]));const stillHeld=row2=>calls.get(row2.held.call)?.digest===row2.held.digest;if(this.rows.some(row2=>row2.
standing.decision&&stillHeld(row2)&&calls.get(row2.held.call).question))return;for(const row2 of this.rows)row2.update(stillHeld(row2)?calls.get(row2.held.call):
{state:"gone"});this.run=this.rows.some(stillHeld)?run:void 0;this.draw()}tickAll(){for(const row2 of this.rows)if(row2.waiting)row2.tick(this.all.checked);this.
drawControls()}saveReason(){saveDraft(JSON.stringify(this.name),this.reason.value,this.rows.at(-1).question.expires)}async send(wanted){if(!about.signedIn)return askForToken();
const attempt=this.attempt={wanted,by:about.by,rows:this.rows.filter(row2=>row2.ticked),fate:"sending"};const calls=Object.fromEntries(attempt.rows.map(({held})=>[
held.call,held.digest]));const reason=this.reason.value;const body=JSON.stringify({...this.name,calls,approve:wanted==="approved",by:attempt.by,reason:reason.trim()});
this.outcome.focus({preventScroll:true});this.draw();try{const decisions=await(await request("decide",{method:"POST",body,signal:AbortSignal.timeout(answerMs)})).
json();this.takeDecisions(attempt.rows,decisions);attempt.fate="answered"}catch(error){attempt.fate=surelyUnsent(error)?"refused":"unanswered";attempt.problem=messageOf(
error)}this.draw();if(!failed(attempt)&&this.reason.value===reason){this.reason.value="";this.saveReason()}this.setting.sent?.();wakePolls()}takeDecisions(rows,decisions){
const standing=new Map(decisions.map(decision=>[decision.call,decision]));for(const row2 of rows){const decision=standing.get(row2.held.call);if(!decision||!row2.
waiting)continue;row2.update({state:decision.state,decision});this.run=void 0}}draw(){const{attempt}=this;for(const row2 of attempt?.rows??[]){row2.mine=attempt.
fate!=="refused"&&row2.standing.state===attempt.wanted&&row2.standing.decision?.by===attempt.by}const said=h("p",{},account(this.rows,this.run,attempt));if(said.
textContent!==this.outcome.textContent)fill(this.outcome,[...said.childNodes]);this.outcome.classList.toggle("failed",failed(attempt));this.drawControls()}drawControls(){
const open=this.rows.filter(row2=>row2.waiting).length;const ticked=this.rows.filter(row2=>row2.ticked).length;const sending=this.attempt?.fate==="sending"&&this.
attempt.rows.some(row2=>row2.waiting);this.approve.textContent=ticked>0?`Approve ${count(ticked,"call")}`:"Approve";this.deny.textContent=ticked>0?`Deny ${count(
ticked,"call")}`:"Deny";this.approve.disabled=this.deny.disabled=sending||!this.arming.armed||ticked===0;this.all.disabled=open===0;this.all.checked=ticked>0&&ticked===
open;this.all.indeterminate=ticked>0&&ticked<open;this.element.classList.toggle("settled",open===0)}};function runAddress(tenant,id){return address("run",{tenant,id})}function setTitle(title){document.title=`${inert(title)} \xB7 Fabric`}function problemLine(){const line=h(
"p",{class:"problem",role:"alert"});return[line,problem=>line.textContent===inert(problem)||fill(line,problem)]}var draftMs=30*864e5;var shownResultChars=200;function canonical(json){try{return JSON.stringify(JSON.parse(json))}catch{return void 0}}function describeVerdict({
ran,value:value2="null",by,reason,at}){const result=h("code",{},exact(clipped(value2,shownResultChars)),value2.length>shownResultChars&&"\u2026");return[ran?["I\
t ran and returned ",result]:"It did not run",`, said ${by} at `,moment(at),reason&&`: ${reason}`,"."]}var DoubtCard=class{constructor(run,effect,setting){this.
effect=effect;this.setting=setting;const{call,name,description,line,source=""}=effect;this.doubts=run.doubts;this.verdict=effect.verdict;this.name={tenant:run.tenant,
run:run.id,hash:run.doubts.hash,call};this.result=this.field("Result",`If it ran: its result, as ${effect.text?"text":"JSON"}`);this.reason=this.field("Reason",
"How you know, for the record");this.arming=new Arming(this.ran,()=>this.draw(),setting.signal);this.element=h("section",{class:"card approval doubt","aria-labe\
l":`Call ${call} of ${run.id}, in doubt`},h("header",{},setting.heading(run,"An effect left in doubt")),h("ul",{},h("li",{class:"why"},description&&h("p",{},h("\
b",{},exact(name)),": ",description),line!==void 0&&h("p",{},`Line ${line}: `,h("code",{},highlightCode([source]))),facts([["Sent",moment(effect.sent)],["Idempo\
tency key",h("code",{class:"key"},effect.idempotencyKey)]])),h("li",{},h("p",{class:"call"},h("span",{class:"number"},String(call)),h("b",{},exact(name))),argumentsOf(
effect),this.standing)),h("footer",{},this.result,this.reason,this.didNot,this.ran),this.outcome);onSessionChange(()=>this.draw(),setting.signal);this.draw()}effect;setting;element;name;result;reason;ran=h(
"button",{class:"primary",onclick:click=>click.detail<2&&this.send(true)},"It ran");didNot=h("button",{class:"danger",onclick:click=>click.detail<2&&this.send(false)},
"It did not run");standing=h("p",{class:"standing"});outcome=h("p",{class:"outcome",role:"status",tabindex:-1});arming;doubts;verdict;claim;update(run){this.doubts=
run?.doubts?.hash===this.name.hash?run.doubts:void 0;this.verdict??=this.doubts?.effects.find(each=>each.call===this.name.call)?.verdict;this.draw()}field(label,placeholder){
const key=JSON.stringify([this.name,label]);const typed=()=>{saveDraft(key,input.value,Date.now()+draftMs);this.draw()};const input=h("input",{"aria-label":label,
placeholder,value:draft(key),spellcheck:"false",autocomplete:"off",oninput:typed});return input}typedResult(){const typed=this.result.value.trim();return typed&&
(this.effect.text?JSON.stringify(typed):canonical(typed)===void 0?"":typed)}get mine(){const{claim,verdict:verdict2}=this;return claim!==void 0&&claim.fate!=="r\
efused"&&verdict2?.by===claim.by&&verdict2.ran===claim.ran&&canonical(verdict2.value??"")===canonical(claim.value)}async send(ran){if(!about.signedIn)return askForToken();
const claim=this.claim={ran,value:ran?this.typedResult():"",by:about.by,fate:"sending"};const sent=[this.result,this.reason].map(field=>({field,text:field.value}));
const body=JSON.stringify({...this.name,ran,value:claim.value,by:claim.by,reason:this.reason.value.trim()});this.outcome.focus({preventScroll:true});this.draw();
try{this.verdict=await(await request("settle",{method:"POST",body,signal:AbortSignal.timeout(answerMs)})).json();claim.fate="answered"}catch(error){claim.fate=surelyUnsent(
error)?"refused":"unanswered";claim.problem=messageOf(error)}for(const{field,text}of this.mine?sent:[]){if(field.value!==text)continue;field.value="";field.dispatchEvent(
new Event("input"))}this.draw();this.setting.sent?.();wakePolls()}receipt({fate,problem}){if(this.mine)return"Your verdict is recorded.";if(this.verdict)return"\
Your verdict was not recorded, since another came first.";if(fate==="refused")return`Nothing was recorded: ${problem}.`;return fate==="sending"?"Sending\u2026":
"No answer came, so your verdict may or may not be recorded. This card will show it if it is, and sending it again is safe."}prospect({effects,successor,cancelled,
finish}){if(successor)return["Run ",h("a",{href:runAddress(this.name.tenant,successor)},exact(successor))," has continued it."];if(!this.verdict){if(this.result.
value.trim()&&!this.typedResult())return h("b",{},"The result is not JSON. Put text in double quotes.");return["Look its key up in the tool's own records. A ver\
dict is final: a continuation gets your result, or makes the call if it did not run. ",about.signedIn?["You settle as ",h("b",{},about.by),"."]:h("b",{},"Sign i\
n to settle: this tab lacks the page's token.")]}if(cancelled)return[h("b",{},"The run was cancelled"),", so find out why before anyone continues it."];const others=effects.
filter(each=>!each.verdict&&each.call!==this.name.call).length;if(others>0)return`The run can be continued after a verdict on ${count(others,"more effect")}.`;if(finish)
return[h("b",{},"To finish the program"),", add its --mcp and other grants to ",h("code",{},finish)];return[h("b",{},"To finish the program"),", have its host s\
ubmit it under a new ID, with ",h("code",{},exact(`continues: ${JSON.stringify(this.name.run)}`))]}draw(){const{claim,verdict:verdict2,doubts}=this;const sentences=[
claim&&h("span",{class:"receipt"},this.receipt(claim)),verdict2&&describeVerdict(verdict2),doubts?this.prospect(doubts):"Gone: the run that was shown is no long\
er stored."];const said=h("p",{},sentences.map(sentence=>sentence&&[sentence," "]));if(said.textContent!==this.outcome.textContent)fill(this.outcome,[...said.childNodes]);
this.outcome.classList.toggle("failed",claim!==void 0&&claim.fate!=="sending"&&!this.mine);fill(this.standing,verdict2?[badge(verdict2.ran?"ran":"did not run"),
` by ${verdict2.by} `,shortMoment(verdict2.at)]:badge(doubts?"may have run":"gone"));const open=!verdict2&&doubts!==void 0;const off=!open||!this.arming.armed||
claim?.fate==="sending";this.ran.disabled=off||!this.typedResult();this.didNot.disabled=off||this.result.value.trim()!=="";this.element.classList.toggle("settle\
d",!open)}};function isFinal({ended,doubts}){return ended===true&&(!doubts||doubts.successor!==void 0)}var Cards=class{constructor(list,setting){this.list=list;this.setting=
setting}list;setting;cards=[];shown=new Set;over=false;update(run){this.over=!run||isFinal(run);for(const card of this.cards)card.update(run);for(const effect of run?.
doubts?.effects??[]){const key=`${effect.call} ${run.doubts.hash}`;if(!this.shown.has(key))this.add(new DoubtCard(run,effect,this.setting));this.shown.add(key)}
const fresh=run?.calls.filter(held=>held.question&&!this.shown.has(`${held.call} ${held.digest}`))??[];if(!run||fresh.length===0)return;for(const held of fresh)
this.shown.add(`${held.call} ${held.digest}`);this.add(new Card(run,fresh,this.setting))}add(card){this.cards.push(card);this.list.append(card.element)}worthWatching(){
return!this.over&&this.cards.some(({element})=>{const{top,bottom}=element.getBoundingClientRect();return bottom>0&&top<innerHeight})}};var shownLines=20;var lineChars=500;function logsOf({tenant,id}){const body=h("pre");const load=async()=>{if(!details.open)return;fill(body,"Replaying\u2026");try{
const{logs,logsDropped}=await get("replay",{tenant,id});fill(body,logs.length===0&&"The program has printed nothing.",logs.length>shownLines&&`\u2026 ${count(logs.
length-shownLines,"earlier line")}
`,logs.slice(-shownLines).map(({text})=>[clipped(text,lineChars),text.length>lineChars&&"\u2026","\n"]),logsDropped>0&&`\u2026 ${count(logsDropped,"later line")}\
 not kept`)}catch(error){fill(body,messageOf(error))}};const details=h("details",{ontoggle:load},h("summary",{},"Logs"),body);return details}var help=[["r","Runs"],["i","Inbox"],["/","Search the runs, the inbox or a run's calls"],["Esc","Leave a field"],["j k","Next and previous run or row"],["\u2190 \u2192",
"Previous and next event"],["Home End","First and last event"],["e","Next effect"],["t","Next takeover"],["?","This list"]];function takesKeys(target){return target instanceof
HTMLElement&&target.matches("select, textarea, input:not([type=range], [type=checkbox], [type=radio])")}function bindKeys(bindings,signal){document.addEventListener(
"keydown",event=>{if(event.defaultPrevented||event.ctrlKey||event.metaKey||event.altKey||document.querySelector("dialog[open]"))return;if(takesKeys(event.target)){
if(event.key!=="Escape")return;event.target.blur()}else if(Object.hasOwn(bindings,event.key))bindings[event.key]();else return;event.preventDefault()},{signal})}
function linkKeys(list){const move=by=>{const links=[...list.querySelectorAll("a.run-link")];links[Math.max(0,links.indexOf(document.activeElement)+by)]?.focus()};
return{j:()=>move(1),k:()=>move(-1)}}function showKeys(){const dialog=h("dialog",{"aria-label":"Keys",onclose:()=>dialog.remove()},h("h2",{},"Keys"),h("dl",{class:"\
keys"},help.map(([keys,meaning])=>[h("dt",{},keys.split(" ").map(key=>h("kbd",{},key))),h("dd",{},meaning)])),h("button",{onclick:()=>dialog.close()},"Close"));
document.body.append(dialog);dialog.showModal()}var batchRuns=50;var typingRestMs=250;var countEveryMs=3e3;var waitingCount=h("span",{class:"count"});async function getInbox(query,signal){const inbox=await get(
"inbox",query,signal);const runs=inbox.total+(inbox.doubting??0);fill(waitingCount,runs>0&&figure(runs));return inbox}function countWaiting(signal){void poll(signal,
async unhurried=>{unhurried();await getInbox({},signal)},{everyMs:countEveryMs})}function inboxView({query,signal,drawn}){let limit=Math.max(batchRuns,Math.floor(
Number(query.get("limit")))||0);let searching=new AbortController;let typing;const search=h("input",{type:"search","aria-label":"Search",placeholder:"Search IDs\
, tools and arguments",value:query.get("find")??"",spellcheck:"false",oninput:typed});const totals=h("p",{class:"muted totals"},"Looking\u2026");const results=h(
"div");const more=h("button",{hidden:true,onclick:showMore},"Show more");function updateAddress(){history.replaceState(null,"",address("inbox",{find:search.value.
trim(),limit:limit>batchRuns?limit:void 0}))}function typed(){clearTimeout(typing);typing=setTimeout(()=>{if(signal.aborted)return;limit=batchRuns;updateAddress();
begin()},typingRestMs)}function showMore(){limit+=batchRuns;updateAddress();wakePolls()}function begin(){searching.abort();searching=new AbortController;const lasting=AbortSignal.
any([signal,searching.signal]);const find=search.value.trim();const runs=new WaitingRuns(lasting);fill(results,runs.element);void poll(lasting,async()=>{const inbox=await getInbox(
{find,limit},lasting);fill(totals,describeTotals(inbox,find));await runs.list(inbox.runs);more.hidden=inbox.matching<=limit;drawn()});void poll(lasting,()=>runs.
refresh())}setTitle("Inbox");bindKeys({...linkKeys(results),"/":()=>search.focus()},signal);begin();return h("div",{class:"sheet narrow"},h("div",{class:"title"},
h("h1",{},"Inbox"),search),totals,results,h("p",{class:"paging"},more))}function describeTotals({total,calls,unsettled,doubting=0,unlisted,matching},find){return[
total===0?"No call is waiting for a decision.":`${count(calls,"call")} to decide in ${count(total,"run")}.`,unsettled&&`${count(unsettled,"effect")} to settle i\
n ${count(doubting,"run")}.`,unlisted&&"A node is too old to list effects in doubt.",find?total+doubting>0&&`The search finds ${figure(matching)}.`:total>0&&"Th\
e nearest expiry is first."].filter(Boolean).join(" ")}function heading(run){return[h("h2",{},h("a",{class:"run-link",href:runAddress(run.tenant,run.id)},exact(
run.id))),facts([["Tenant",run.tenant],["Conversation",run.conversation&&exact(run.conversation)],["Started",moment(run.started)]]),logsOf(run)]}var WaitingRuns=class{constructor(signal){
this.signal=signal}signal;element=h("div",{class:"approvals"});runs=new Map;refreshing=Promise.resolve();list(entries){const versions=new Map;for(const{tenant,id,
version}of entries){const key=JSON.stringify([tenant,id]);versions.set(key,version);if(this.runs.has(key))continue;const run={tenant,id,stale:true,cards:new Cards(
this.element,{heading,signal:this.signal,sent:()=>run.stale=true})};this.runs.set(key,run)}for(const[key,run]of this.runs){run.stale||=run.listed!==versions.get(
key);run.listed=versions.get(key)}return this.refresh()}refresh(){return this.refreshing=this.refreshing.catch(()=>{}).then(()=>this.readChanged())}async readChanged(){
const due=[...this.runs.values()].filter(run=>run.stale||!run.listed&&run.cards.worthWatching());for(const run of due)run.stale=false;const answers=await Promise.
allSettled(due.map(({tenant,id})=>get("approvals",{tenant,id},this.signal)));const failures=[];answers.forEach((answer,index)=>{if(answer.status==="fulfilled")due[index].
cards.update(answer.value);else if(isMissing(answer.reason))due[index].cards.update(void 0);else{due[index].stale=true;failures.push(answer.reason)}});if(failures.
length>0)throw failures[0]}};var statuses=["running","waiting","sleeping","parked","ok","error","interrupted","refused","cancelled","internal","unsettled"];var filterNames=["id","tenant","s\
tatus","conversation","tool","since","until"];var shownTools=6;function listView(context){const{query,signal}=context;const filter=Object.fromEntries(filterNames.
flatMap(name=>query.get(name)?[[name,query.get(name)]]:[]));const cursor=query.get("cursor")??"";const results=h("div",{},h("p",{class:"empty"},"Searching\u2026"));
const[problem,report]=problemLine();const form=filterForm(context,filter);let drawn="";setTitle("Runs");bindKeys({...linkKeys(results),"/":()=>form.querySelector(
"input").focus()},signal);const refused=reason=>{report(reason);fill(results)};void poll(signal,async unhurried=>{if(!drawn&&Object.keys(filter).length>0)unhurried();
const page=await getRuns({...filter,cursor},signal);if(drawn===JSON.stringify(page))return;drawn=JSON.stringify(page);fill(results,page.runs.length>0?table(page,
filter):nothing(Object.keys(filter).length>0||cursor!==""),h("p",{class:"paging"},cursor&&h("a",{href:address("./",filter),"data-focus":"newest"},"\u2190 Newest"),
page.next&&h("a",{href:address("./",{...filter,cursor:page.next}),"data-focus":"older"},"Older \u2192")));context.drawn()},{refused});return h("div",{class:"she\
et"},h("div",{class:"title"},h("h1",{},"Runs"),openByID(context,filter)),form,problem,results)}function localTime(utc){const date=new Date(utc??NaN);return Number.
isNaN(date.getTime())?"":new Date(date.getTime()-date.getTimezoneOffset()*6e4).toISOString().slice(0,19)}function filterForm({go},filter){const text=(label,name,placeholder)=>h(
"label",{},label,h("input",{name,value:filter[name],placeholder,spellcheck:"false",autocomplete:"off"}));const time=(label,name)=>h("label",{},label,h("input",{
name,type:"datetime-local",step:1,max:"9999-12-31T23:59:59",value:localTime(filter[name])}));const submit=event=>{event.preventDefault();const chosen=Object.fromEntries(
[...new FormData(form)].map(([name,value2])=>[name,String(value2).trim()]));for(const name of["since","until"]){const untouched=Date.parse(chosen[name])===Date.
parse(localTime(filter[name]));chosen[name]&&=untouched?filter[name]:new Date(chosen[name]).toISOString()}go(address("./",chosen))};const form=h("form",{class:"\
filters",role:"search",onsubmit:submit},text("Tool called","tool","its exact name"),text("ID contains","id","any"),text("Conversation","conversation","any"),!about.
tenant&&text("Tenant","tenant","all"),h("label",{},"Status",h("select",{name:"status"},h("option",{value:""},"any"),statuses.map(status=>h("option",{selected:status===
filter.status},status)))),time("Started from","since"),time("Started before","until"),h("button",{class:"primary"},"Filter"),Object.keys(filter).length>0&&h("a",
{href:"./"},"Clear"));return form}function openByID({go},filter){const input=h("input",{"aria-label":"Open a run by its ID",placeholder:"Open a run by its ID",required:true,
spellcheck:"false"});const submit=event=>{event.preventDefault();go(runAddress(filter.tenant??about.tenant,input.value.trim()))};return h("form",{onsubmit:submit},
input)}function nothing(filtered){return h("p",{class:"empty"},filtered?"No run matches.":["No runs yet. Try ",h("code",{},"echo 'return 6 * 7' | fabric run -")])}
function table(page,filter){const headings=["Run","Status",`Started (${zoneName()})`,"Took",...about.tenant?[]:["Tenant"],"Conversation","Tools called"];return h(
"div",{class:"card"},h("table",{class:"runs"},h("thead",{},h("tr",{},headings.map(heading3=>h("th",{scope:"col"},heading3)))),h("tbody",{},page.runs.map(run=>row(
run,filter)))))}function row(run,filter){const href=runAddress(run.tenant,run.id);const narrow=(name,value2)=>h("a",{href:address("./",{...filter,[name]:value2}),
"data-focus":`${href} ${name} ${value2}`},exact(value2));const{tools=[]}=run;return h("tr",{},h("td",{class:"id"},h("a",{class:"run-link",href,"data-focus":href},
exact(run.id))),h("td",{},badge(run.status),run.wait&&h("p",{class:"muted wait"},"for ",describeWait(run.wait))),h("td",{},moment(run.started,false)),h("td",{},
run.ended&&duration(Date.parse(run.ended)-Date.parse(run.started))),!about.tenant&&h("td",{},narrow("tenant",run.tenant)),h("td",{class:"id"},run.conversation&&
narrow("conversation",run.conversation)),h("td",{class:"tools",title:exact(tools.join(", "))},run.pending!==void 0&&badge("waiting",`${count(run.pending,"call")}\
 to decide`),run.unsettled!==void 0&&badge("may have run",`${count(run.unsettled,"effect")} to settle`),tools.slice(0,shownTools).map(tool=>narrow("tool",tool)),
tools.length>shownTools&&h("span",{},`and ${tools.length-shownTools} more`)))}async function download({tenant,id}){const file=await(await request(address("export",{tenant,id}),{})).blob();const href=URL.createObjectURL(file);h("a",{href,download:`${id.
replace(/[^\w.-]/g,"_")}.jsonl`}).click();setTimeout(()=>URL.revokeObjectURL(href),6e4)}function verdict({run,replay}){const chain=run.damage?badge("bad",`\u2715 Dam\
aged at commit ${figure(run.damage.commit)}`):badge("good",`\u2713 Journal whole, ${count(run.commits,"commit")}`);if(!replay)return[chain,badge("unknown","Repl\
ay pending")];const problem=replay.problems?.find(each=>each.kind==="divergence")??replay.problems?.[0];if(problem)return[chain,badge("bad",problem.kind==="dive\
rgence"?`\u2715 Replay diverges at event ${figure(problem.event)}`:"\u2715 Not verified")];return[chain,badge("good",`\u2713 Replay matches${!run.outcome?" so f\
ar":replay.cut?" up to the cut":""}`)]}function notices({run,replay},seek){const damage=run.damage&&{event:run.damage.event,message:`the journal is damaged at c\
ommit ${run.damage.commit}: ${run.damage.problem}`};const problems=replay?.problems??(damage?[damage]:[]);return[problems.map(({event,message:message2})=>h("p",
{class:"problem"},`${message2[0].toUpperCase()}${message2.slice(1)}. From there on, this page proves nothing. `,h("button",{"data-focus":`problem ${event}`,onclick:()=>seek(
event)},"Go there"))),replay?.engine&&replay.engine!==replay.replayEngine&&h("p",{class:"notice"},`The run used the engine ${replay.engine}, and this replay ${replay.
replayEngine}.`,!replay.verified&&" A divergence may be the engine's doing.")]}function runLink({tenant},id){return h("a",{href:runAddress(tenant,id),"data-focu\
s":`run ${id}`},exact(id))}function heading2(model,seek,nextTakeover,report){const{run}=model;const{conversation,scope={}}=run.header;return[h("div",{class:"tit\
le"},h("h1",{},exact(run.id)),badge(run.status),run.takeovers>0&&h("button",{class:"badge","data-state":"takeover","data-focus":"takeovers",onclick:nextTakeover},
count(run.takeovers,"takeover")),h("span",{class:"verdict",role:"status","aria-label":"Verdict"},verdict(model)),h("button",{"data-focus":"export",onclick:()=>download(
run).catch(error=>report(messageOf(error)))},"Export")),facts([["Started",moment(run.started)],[run.outcome?"Took":"Last event after",duration(run.last-run.started)],
["Tenant",run.tenant],["Conversation",conversation&&h("a",{href:address("./",{tenant:run.tenant,conversation}),"data-focus":"conversation"},exact(conversation))],
["Scope",exact(Object.entries(scope).map(([key,value2])=>`${key}=${value2}`).join(", "))],["Continues",run.chain?.toReversed().map((id,index)=>[index>0&&", whic\
h continues ",runLink(run,id)])],["Again",exact(run.header.again?.join(", ")??"")],["Continued by",run.successor&&runLink(run,run.successor)],["Waits for",run.wait&&
describeWait(run.wait)]]),notices(model,seek)]}var openingChars=2e4;var restMs=80;var shownHistory=50;function value(title,text,paint=exact){const body=h("pre",{},text.length>openingChars?exact(clipped(text,
openingChars)):paint(text));if(text.length>openingChars)body.append(h("button",{onclick:()=>fill(body,paint(text))},`Show all ${figure(text.length)} characters`));
return h("div",{class:"value"},h("h3",{},title),body)}function attemptsOf(call){return call.attempts.filter(attempt=>!attempt.void).length}function describeAttempts(call){
const made=call.attempts.filter(attempt=>!attempt.held).length;const unstarted=made-attemptsOf(call);return made===0?"none":unstarted===0?String(made):`${made},\
 of which ${unstarted} never started`}function starts(attempts){return["never started","started at most once"][attempts]??`started at most ${attempts} times`}function message({
name,id,value:json,readBy}){return[value(`The event ${exact(JSON.stringify(name))}`,json),facts([["Event ID",id&&exact(id)],["Read",readBy?`by call ${readBy}`:"\
not so far"]])]}var Detail=class{constructor(seek,signal){this.seek=seek;this.signal=signal;this.element=panel("Details",this.heading,this.body)}seek;signal;element;heading=h(
"header");body=h("div",{class:"scroll detail",tabindex:0});fetching=new AbortController;drawn="";show(model,number){const call=model.callAt(number);const subject=call?
JSON.stringify(call):`${number} ${model.run.hash} ${number===model.lastEvent&&model.replay?.ending!==void 0}`;if(subject===this.drawn)return;this.drawn=subject;
this.fetching.abort();this.body.scrollTop=0;if(!call)return this.drawEvent(model,model.event(number));this.drawCall(model,call);if(call.cut)void this.fetchWhole(
model,call)}async fetchWhole(model,call){this.fetching=new AbortController;const signal=AbortSignal.any([this.signal,this.fetching.signal]);const{tenant,id,hash}=model.
run;await new Promise(resolve=>setTimeout(resolve,restMs));await poll(signal,async()=>{this.drawCall(model,{...await get("call",{tenant,id,hash,call:call.call},
signal),repeats:call.repeats});return"done"})}drawCall(model,call){const{approval,decision}=call;const json=call.cut?exact:highlightJSON;const history2=model.run.
events.filter(event=>event.call===call.call).slice(0,shownHistory);const started=attemptsOf(call);fill(this.heading,h("h2",{},`Call ${call.call}`),h("code",{class:"\
what"},exact(call.name)),badge(call.state),badge(call.effect?"effect":call.until?"wait":"repeatable"),call.repeats!==void 0&&badge("repeat",`same name and argum\
ents as call ${call.repeats}`));fill(this.body,h("div",{class:"values"},value("Arguments",call.args,json),call.error!==void 0?value("Error",call.error):call.state===
"ok"&&value("Result",call.value??"null",json)),facts([["Attempts",!call.until&&!call.inheritedFrom&&describeAttempts(call)],["Until",call.until!==void 0&&moment(
call.until)],["Inherited",call.inheritedFrom&&["from ",runLink(model.run,call.inheritedFrom),", and not sent again"]],["Tried again",call.retriedFrom&&["after i\
t failed or never started in ",runLink(model.run,call.retriedFrom)]],["Verdict",call.verdict&&describeVerdict(call.verdict)],["Took",started>0&&!call.inheritedFrom&&
call.resultEvent!==void 0&&duration(call.durationMs)],["Held because",approval?.reason],["Approval",approval?.state==="withdrawn"&&"withdrawn, since the run sto\
pped or returned first"],[decision?.approved?"Approved":approval?.state==="expired"?"Expired, and so denied":"Denied",decision&&[`by ${decision.by}`,decision.reason&&
`: ${decision.reason}`,h("span",{class:"muted"}," \xB7 ",moment(decision.at))]],["Images",call.images?.join("; ")]]),h("div",{class:"history"},history2.map(event=>h(
"button",{title:`Event ${event.event}, on ${event.node}`,onclick:()=>this.seek(event.event)},event.type,h("span",{class:"muted"},` +${duration(model.elapsed(event.
event))}`)))),h("footer",{},facts([["Node",call.node],["Host",call.host],["Idempotency key",call.idempotencyKey]])))}caught(model,takeover){const calls=model.run.
calls.filter(call=>call.attempts.some(attempt=>attempt.event<takeover)&&takeover<(call.resultEvent??Infinity));return[h("h3",{},`${count(calls.length,"call")} h\
ad no result yet`),h("div",{class:"history"},calls.slice(0,shownHistory).map(call=>h("button",{onclick:()=>this.seek(call.event)},`Call ${call.call}, `,h("b",{},
exact(call.name)),`: ${call.state}, ${starts(attemptsOf(call))}`)))]}drawEvent(model,event){const{header,outcome,chargedMs,commits,hash}=model.run;const place2=[
["At",moment(event.at)],["Node",event.node],["Commit",`${figure(event.commit)} of ${figure(commits)}`]];if(event.type==="header"){const payloads=Object.entries(
header.payloads??{});fill(this.heading,h("h2",{},"Submission"),h("span",{class:"muted"},count(payloads.length,"payload")));fill(this.body,payloads.map(([key,text])=>value(
`\u03C0.${exact(key)}`,text)),model.run.messages?.filter(each=>each.inherited).map(message),h("footer",{},facts([...place2,["Host",header.host],["Pool",header.pool],
["Timeout",duration(header.settings.timeoutMs)],["Engine",header.engine]])))}else if(event.type==="outcome"&&outcome){const ending=model.replay?.ending;fill(this.
heading,h("h2",{},"Outcome"),badge(outcome.status));fill(this.body,outcome.cut&&h("p",{},`The run ${event.text}.`),ending?.text&&ending.text!==outcome.text&&value(
ending.failed?"Error":"Result",ending.text,text=>text),value("What the model read",outcome.text,text=>text),outcome.fault&&value("Fault, which only the host was\
 told",outcome.fault),h("footer",{},facts([...place2,["Time charged",duration(chargedMs)],["Last commit's hash",h("code",{},hash)]])))}else{fill(this.heading,h(
"h2",{},event.takeover?"Takeover":`Event ${figure(event.event)}`),!event.takeover&&badge(event.type));fill(this.body,model.run.messages?.filter(each=>each.event===
event.event).map(message).at(0)??h("p",{},event.text),event.takeover&&this.caught(model,event.event),h("footer",{},facts(place2)))}}};var Model=class{constructor(run,earlier){this.run=run;this.earlier=earlier;this.calls=new Map(run.calls.map(call=>[call.call,call]));this.journaled=run.calls.map(
({call,name,args,line,event,resultEvent})=>({call,name,args,line,made:event,settled:resultEvent}))}run;earlier;calls;replay;journaled;get trace(){return this.replay??
this.earlier}get lastEvent(){return this.run.events.length}event(number){return this.run.events[number-1]}callAt(number){return this.calls.get(this.event(number).
call??0)}failedLineAt(number){return number===this.lastEvent?this.replay?.ending?.line:void 0}elapsed(number){return this.event(number).at-this.run.started}pendingAt(number){
if(this.run.outcome&&number===this.lastEvent)return[];const calls=this.trace&&number<=this.trace.through?this.trace.traced:this.journaled;return calls.filter(call=>call.
made<=number&&(!call.settled||number<call.settled))}};function following(events,after){return events.find(event=>event>after)??events[0]}var shownCalls=30;var logPageLines=60;var lineChars2=2e3;var PendingCalls=class{constructor(seek){this.seek=seek;this.element=panel("Pending calls",h("header",{},
h("h2",{},"Pending calls"),this.total),this.body)}seek;element;total=h("span",{class:"muted"});body=h("div",{class:"scroll lines"});show(model,event){const pending=model.
pendingAt(event);fill(this.total,pending.length>0?figure(pending.length):"none");fill(this.body,pending.slice(0,shownCalls).map(({call,name,args})=>h("button",{
"data-focus":`call ${call}`,onclick:()=>this.seek(model.calls.get(call)?.event)},h("span",{class:"number"},String(call)),h("span",{class:"what"},h("b",{class:model.
calls.get(call)?.effect?"effect":""},exact(name)),h("span",{class:"muted"},exact(args))))),pending.length>shownCalls&&h("p",{class:"empty"},`and ${figure(pending.
length-shownCalls)} more`))}};function logText(text){const line=h("span",{class:"text"},clipped(text,lineChars2));if(text.length>lineChars2)line.append(h("butto\
n",{onclick:()=>fill(line,text)},`Show all ${figure(text.length)} characters`));return line}var Logs=class{element;total=h("span",{class:"muted"});body=h("div",
{class:"scroll lines",tabindex:0});newer=h("button",{class:"quiet",hidden:true,onclick:()=>this.draw(logPageLines)},"Show newer lines");written=[];drawn=0;event=0;constructor(){
this.element=panel("Logs",h("header",{},h("h2",{},"Logs"),this.total),this.body)}show(model,event,seeking){const replay=model.trace;if(!replay)return fill(this.
total,"await the replay");this.written=replay.logs.slice(0,replay.logs.findLastIndex(line=>line.event<=event)+1);this.event=event;const{length}=this.written;fill(
this.total,length===replay.logs.length?count(length,"line"):`${figure(length)} of ${count(replay.logs.length,"line")}`,replay.logsDropped>0&&`; ${figure(replay.
logsDropped)} later ones were not kept`,event>replay.through&&`; known only up to event ${figure(replay.through)}`);if(seeking||length!==this.drawn&&atEnd(this.
body))this.draw(logPageLines);this.newer.hidden=length===this.drawn}draw(lines){const fromEnd=lines===logPageLines?0:this.body.scrollHeight-this.body.scrollTop;
this.drawn=this.written.length;this.newer.hidden=true;fill(this.body,this.drawn>lines&&h("button",{class:"quiet",onclick:()=>this.draw(5*lines)},"Show earlier l\
ines"),this.written.slice(-lines).map(line=>h("div",{class:line.event===this.event?"fresh":""},h("span",{class:"number",title:"The event that led to this line"},
String(line.event)),logText(line.text))),this.newer);this.body.scrollTop=this.body.scrollHeight-fromEnd}};var partLines=2e3;var Source=class{constructor(seek){this.seek=seek;this.element=panel("Program",h("header",{},h("h2",{},"Program"),this.where),this.body)}seek;element;body=h(
"div",{class:"code scroll",tabindex:0});where=h("span",{class:"muted"});lines=[];drawn=[];firstLine=1;marked=[];eventsOfLine=new Map;current=1;placedAt=0;setRun(model){
this.lines=model.run.header.code.replace(/\r?\n$/,"").split(/\r\n|[\n\r\u2028\u2029]/);const byLine=Map.groupBy(model.run.calls,call=>call.line??0);this.eventsOfLine=
new Map([...byLine].map(([line,calls])=>[line,calls.map(call=>call.event)]));this.draw(this.firstLine)}show(model,event,seeking){const reveal=seeking||this.body.
scrollTop===this.placedAt;this.current=event;const failed2=model.failedLineAt(event);const line=failed2??model.callAt(event)?.line;const pending=model.pendingAt(
event).flatMap(call=>call.line??[]);const inView=line??pending[0];if(reveal&&inView&&inView<=this.lines.length&&!this.lineAt(inView))this.draw(inView-(inView-1)%
partLines);for(const element of this.marked){element.classList.remove("pending");element.ariaCurrent=null}this.marked=[...new Set(pending)].flatMap(each=>this.lineAt(
each)??[]);for(const element of this.marked)element.classList.add("pending");const current=this.lineAt(line);if(current){current.ariaCurrent="step";this.marked.
push(current)}fill(this.where,line?`${failed2?"failed ":""}at line ${line}`:pending.length>0&&`waiting at line ${pending[0]}`);this.body.classList.toggle("faile\
d",failed2!==void 0);if(reveal)this.reveal(this.lineAt(inView))}lineAt(line){return this.drawn[(line??0)-this.firstLine]}reveal(line){const{scrollTop,clientHeight}=this.
body;if(line&&(line.offsetTop<scrollTop||line.offsetTop+line.offsetHeight>scrollTop+clientHeight))this.body.scrollTop=line.offsetTop-clientHeight/3;this.placedAt=
this.body.scrollTop}draw(firstLine){this.firstLine=firstLine;this.drawn=highlightCode(this.lines.slice(firstLine-1,firstLine-1+partLines)).map((content,index)=>{
const line=firstLine+index;const events=this.eventsOfLine.get(line);return h("div",{class:"line"},h("span",{class:"number"},String(line)),h("code",{},content),events&&
h("button",{"data-focus":`line ${line}`,title:"Go to this line's next call",onclick:()=>this.seek(following(events,this.current))},count(events.length,"call")))});
const other=first=>h("button",{class:"quiet",onclick:()=>this.draw(first)},`Show from line ${figure(first)}`);fill(this.body,firstLine>1&&other(firstLine-partLines),
this.drawn,firstLine+partLines<=this.lines.length&&other(firstLine+partLines))}};var markSpots=300;var Stepper=class{element;slider;marks=h("div",{class:"marks"});position=h("span",{class:"position"});account=h("span",{class:"account"});constructor(seek){
this.slider=h("input",{type:"range",min:1,"aria-label":"Event",oninput:()=>seek(this.slider.valueAsNumber)});const step=(label,sign,by)=>h("button",{"aria-label":label,
title:label,onclick:()=>seek(this.slider.valueAsNumber+by)},sign);this.element=h("section",{class:"card stepper","aria-label":"Stepper"},h("div",{class:"steps"},
step("First event","\xAB",-Infinity),step("Previous event","\u2039",-1),step("Next event","\u203A",1),step("Last event","\xBB",Infinity)),h("div",{class:"track"},
this.marks,this.slider),this.position,this.account)}setRun(model){this.slider.max=String(model.lastEvent);this.position.style.width=`${9+2*figure(model.lastEvent).
length}ch`;const marks=new Map;for(const event of model.run.events){const call=model.callAt(event.event);const kind=event.event===model.run.damage?.event?"damag\
e":event.takeover?"takeover":event.type==="decision"||event.type==="approval"?"held":call?.effect&&call.event===event.event?"effect":"";const at=(event.event-1)/
Math.max(1,model.lastEvent-1);const spot=`${kind} ${Math.round(at*markSpots)}`;if(kind&&!marks.has(spot))marks.set(spot,place(h("i",{class:kind,title:`${kind===
"held"?event.type:kind} at event ${event.event}`}),at))}fill(this.marks,[...marks.values()])}show(model,number){const event=model.event(number);this.slider.value=
String(number);this.slider.ariaValueText=`Event ${number}: ${event.text}`;fill(this.position,"Event ",h("b",{},figure(number)),` of ${figure(model.lastEvent)}`);
fill(this.account,h("span",{class:"muted"},`+${duration(model.elapsed(number))}`),h("b",{},event.takeover?"takeover":event.type),h("span",{class:"what"},exact(event.
text)))}};var rowHeight=26;var spareRows=6;var maxHeight=8e6;var Rows=class{element;extent=h("div",{class:"extent"});window=h("div",{class:"window"});length=0;selected=-1;render=()=>h(
"div");drawnFrom=-1;constructor(label,backdrop,signal){this.extent.append(backdrop,this.window);this.element=h("div",{class:"rows",role:"listbox",tabindex:0,"ar\
ia-label":label,onscroll:()=>this.scrolled()},this.extent);const resizing=new ResizeObserver(()=>this.select(this.selected,true));resizing.observe(this.element);
signal.addEventListener("abort",()=>resizing.disconnect())}set(length,render){this.length=length;this.render=render;this.extent.style.height=`${length*rowHeight*
this.squeeze()}px`}select(index,reveal){this.selected=index;const{scrollTop,clientHeight}=this.element;const top=index*rowHeight-scrollTop/this.squeeze();if(reveal&&
index>=0&&(top<0||top+rowHeight>clientHeight)){this.element.scrollTop=(index*rowHeight-clientHeight/2)*this.squeeze()}this.draw()}scrollToEnd(){this.element.scrollTop=
this.element.scrollHeight;this.draw()}squeeze(){return Math.min(1,maxHeight/(this.length*rowHeight))}scrolled(){if(this.element.scrollTop!==this.drawnFrom)this.
draw()}draw(){const{scrollTop,clientHeight}=this.element;const inView=Math.ceil(clientHeight/rowHeight);const offset=this.squeeze()<1&&atEnd(this.element)?this.
length*rowHeight-clientHeight:scrollTop/this.squeeze();const first=Math.max(0,Math.floor(offset/rowHeight)-spareRows);const rows=Array.from({length:Math.min(this.
length-first,inView+2*spareRows)},(_,place2)=>{const index=first+place2;const state={id:`row-${index}`,role:"option",ariaSelected:String(index===this.selected),
ariaPosInSet:String(index+1),ariaSetSize:String(this.length)};return Object.assign(this.render(index),state)});this.drawnFrom=scrollTop;this.window.style.top=`${scrollTop+
first*rowHeight-offset}px`;this.element.setAttribute("aria-activedescendant",`row-${this.selected}`);fill(this.window,rows)}};var waitShare=.2;var allWaitsShare=.6;var Scale=class{folds=[];places;constructor(events){const gaps=events.map((event,index)=>({ms:index===0?0:Math.max(0,event.
at-events[index-1].at),idle:event.type==="resume"||events[index-1]?.type==="park"}));const work=gaps.reduce((sum,gap)=>sum+(gap.idle?0:gap.ms),0);const longest=Math.
max(work,1)*Math.min(waitShare,allWaitsShare/gaps.filter(gap=>gap.idle).length);let width=0;const ends=gaps.map(gap=>width+=gap.idle?Math.min(gap.ms,longest):gap.
ms);this.places=ends.map(end=>end/(width||1));gaps.forEach(({idle,ms},index)=>{if(idle&&ms>longest)this.folds.push({from:this.places[index-1],to:this.places[index],
ms})})}at(event){return event?this.places[event-1]:1}};var modes=["calls","effects","events"];var maxMarks=100;var barTitles={held:"Held for a decision",effect:"An effect",repeatable:"A repeatable call",wait:"A slee\
p, or a wait for an event"};function clearOfEnds(at){return Math.min(Math.max(at,.25),.62)}var Waterfall=class{constructor(query,signal,seek,changed){this.seek=
seek;this.changed=changed;this.mode=modes.find(mode=>mode===query.get("show"))??modes[0];this.search=h("input",{type:"search","aria-label":"Filter rows",placeholder:"\
Filter by name or value",value:query.get("find")??"",oninput:()=>this.refilter()});this.list=new Rows("Rows",h("div",{class:"backdrop columns"},this.marks),signal);
this.list.element.addEventListener("keydown",event=>{if(event.key!=="ArrowDown"&&event.key!=="ArrowUp")return;event.preventDefault();this.move(event.key==="Arro\
wDown"?1:-1)});this.element=panel("Waterfall",h("header",{},this.tabs,this.search),h("div",{class:"axis columns"},h("span",{class:"number"},"#"),h("span"),h("sp\
an",{class:"number"},"Line"),this.axis,h("span",{class:"took"},"Took")),this.empty,this.list.element)}seek;changed;element;search;mode;tabs=h("div",{class:"tabs"});axis=h(
"div",{class:"lane"});marks=h("div",{class:"lane"});playhead=h("i",{class:"playhead"});empty=h("p",{class:"empty"});list;model;scale;rows=[];current=1;setRun(model,following2){
const follows=following2&&atEnd(this.list.element);this.model=model;this.scale=new Scale(model.run.events);const folds=this.scale.folds.slice(0,maxMarks);const takeovers=model.
run.events.filter(event=>event.takeover).slice(0,maxMarks);const longest=folds.toSorted((a,b)=>b.ms-a.ms).at(0);const total=model.run.last-model.run.started;fill(
this.marks,folds.map(fold=>place(h("i",{class:"fold"}),fold.from,fold.to)),takeovers.map(event=>place(h("i",{class:"takeover-line"}),this.scale.at(event.event))),
this.playhead);fill(this.axis,h("span",{class:"start"},"0"),folds.length===0&&total>=2&&place(h("span",{class:"tick"},duration(total/2)),.5),longest&&place(h("s\
pan",{class:"tick folded",title:"Hatched waits are not drawn to scale"},`${duration(longest.ms)} wait`),clearOfEnds((longest.from+longest.to)/2)),h("span",{class:"\
end"},duration(total)));this.filter();if(follows)this.list.scrollToEnd()}show(event,reveal){this.current=event;place(this.playhead,this.scale.at(event));this.list.
select(this.selected(),reveal)}move(by){const selected=this.selected();const row2=selected>=0?this.rows[selected+by]:by>0?this.rows.find(each=>each.event.event>
this.current)??this.rows[0]:this.rows.findLast(each=>each.event.event<this.current);this.seek(row2?.event.event)}selected(){const call=this.model.callAt(this.current);
return this.rows.findIndex(row2=>row2.call?row2.call===call:row2.event.event===this.current)}refilter(){this.filter();this.list.element.scrollTop=0;this.show(this.
current,true);this.changed()}filter(){const{run}=this.model;const wanted=this.search.value.trim().toLowerCase();const matches=text=>!wanted||text.toLowerCase().
includes(wanted);this.rows=run.events.flatMap(event=>{if(this.mode==="events")return matches(`${event.type} ${event.text}`)?[{event}]:[];if(event.takeover)return[
{event}];if(event.type==="message")return this.mode==="calls"&&matches(event.text)?[{event}]:[];const call=this.model.callAt(event.event);const listed=call?.event===
event.event&&(this.mode==="calls"||call.effect);return listed&&matches(`${call.name} ${call.args} ${call.value??call.error??""} ${call.state}`)?[{event,call}]:[]});
this.list.set(this.rows.length,index=>this.row(this.rows[index]));this.element.dataset.mode=this.mode;fill(this.empty,this.rows.length===0&&(wanted?"Nothing mat\
ches.":`The run has made no ${this.mode}.`));const counts=[run.calls.length,run.calls.filter(call=>call.effect).length,run.events.length];fill(this.tabs,modes.map(
(mode,index)=>{const choose=()=>{this.mode=mode;this.refilter()};return h("button",{"aria-pressed":String(mode===this.mode),"data-focus":mode,onclick:choose},mode[0].
toUpperCase()+mode.slice(1)," ",h("span",{},figure(counts[index])))}))}row({event,call}){const cells=call?this.callCells(call):this.eventCells(event);const row2=h(
"div",{class:call?"row columns":"row event",onpointerdown:()=>this.seek(event.event)},cells);row2.classList.toggle("future",event.event>this.current);row2.classList.
toggle("takeover",event.takeover===true);row2.classList.toggle("unproven",(call?.resultEvent??call?.decision?.event??event.event)>=(this.model.run.damage?.event??
Infinity));return row2}eventCells(event){return[h("span",{class:"number"},this.mode==="events"&&String(event.event)),h("b",{},event.takeover?"takeover":event.type),
h("span",{class:"what"},exact(event.text)),h("span",{class:"took"},`+${duration(this.model.elapsed(event.event))}`)]}callCells(call){const bar=(kind,from,to)=>place(
h("i",{class:`span ${kind}`,"data-state":call.state,title:barTitles[kind]}),this.scale.at(from),this.scale.at(to));const attempt=call.attempts.find(each=>!each.
void);return[h("span",{class:"number"},String(call.call)),h("span",{class:"what"},h("b",{class:call.effect?"effect":""},exact(call.name)),call.decision?.approved&&
h("span",{class:"approved",title:`Approved by ${call.decision.by}`},"\u2713"),call.inheritedFrom!==void 0&&badge("inherited"),call.retriedFrom!==void 0&&badge("\
retried"),call.repeats!==void 0&&badge("repeat",`same as ${call.repeats}`),h("span",{class:"muted"},exact(call.args))),h("span",{class:"number"},call.line!==void 0&&
String(call.line)),h("span",{class:"lane"},call.approval&&bar("held",call.approval.event,call.decision?.event??call.resultEvent),attempt&&bar(call.effect?"effec\
t":call.until?"wait":"repeatable",attempt.event,call.resultEvent)),h("span",{class:"took"},call.state==="ok"?duration(call.durationMs):badge(call.approval?.state===
"withdrawn"?"withdrawn":call.state.replace("settled: ","")))]}};var addressRestMs=150;async function findElsewhere(id,signal){let page=await getRuns({id},signal);while(page.next&&!page.runs.some(run=>run.id===id))page=await getRuns(
{id,cursor:page.next},signal);const found=page.runs.filter(run=>run.id===id);return found.length>1?address("./",{id}):found[0]&&runAddress(found[0].tenant,id)}function runView({
query,signal,go,drawn}){const name={tenant:query.get("tenant")??"",id:query.get("id")??""};let model;let chosen=Math.floor(Number(query.get("event")))||void 0;let addressTimer;
let mayBeElsewhere=!name.tenant&&!about.tenant;const current=()=>Math.max(1,Math.min(chosen??Infinity,model?.lastEvent??1));const seek=event=>{if(event===void 0||
!model?.lastEvent)return;chosen=event>=model.lastEvent?void 0:Math.max(1,event);show(model,true);updateAddress()};const nextTakeover=()=>seek(following(model?.run.
events.filter(event=>event.takeover).map(event=>event.event)??[],current()));const nextEffect=()=>seek(following(model?.run.calls.filter(call=>call.effect).map(
call=>call.event)??[],current()));const[problem,report]=problemLine();const top=h("header",{},h("p",{class:"empty"},"Reading the journal\u2026"));const approvals=h(
"div",{class:"approvals"});const cards=new Cards(approvals,{heading:(_,title)=>h("h2",{},title),signal});const stepper=new Stepper(seek);const waterfall=new Waterfall(
query,signal,seek,updateAddress);const source=new Source(seek);const detail=new Detail(seek,signal);const pending=new PendingCalls(seek);const logs=new Logs;const work=h(
"div",{class:"work",hidden:true},stepper.element,h("div",{class:"journal"},waterfall.element,detail.element),h("div",{class:"program"},source.element,pending.element,
logs.element));function updateAddress(){const href=address("run",{...name,event:chosen,show:waterfall.mode==="calls"?"":waterfall.mode,find:waterfall.search.value});
clearTimeout(addressTimer);addressTimer=setTimeout(()=>signal.aborted||history.replaceState(null,"",href),addressRestMs)}function show(shown,seeking){if(shown.lastEvent===
0)return;const event=current();stepper.show(shown,event);detail.show(shown,event);pending.show(shown,event);logs.show(shown,event,seeking);source.show(shown,event,
seeking);waterfall.show(event,seeking)}function adopt(run){const first=!model;const follows=chosen===void 0&&!(first&&run.outcome);mayBeElsewhere=false;report("");
model=new Model(run,model?.trace);work.hidden=model.lastEvent===0;fill(top,heading2(model,seek,nextTakeover,report));if(about.decides)cards.update(run.approvals);
stepper.setRun(model);source.setRun(model);waterfall.setRun(model,follows);show(model,first&&!follows);drawn();return model}function lose(reason){model=void 0;work.
hidden=true;fill(top);cards.update(void 0);report(reason)}async function refresh(unhurried){const run=await get("run",{...name,known:model?.run.version},signal);
const latest=run?adopt(run):model;if(!latest.replay){unhurried();latest.replay=await get("replay",{...name,hash:latest.run.hash},signal);fill(top,heading2(latest,
seek,nextTakeover,report));show(latest,false)}return isFinal(latest.run.approvals)||!about.decides?"done":void 0}setTitle(name.id);bindKeys({ArrowLeft:()=>seek(
current()-1),ArrowRight:()=>seek(current()+1),Home:()=>seek(1),End:()=>seek(Infinity),j:()=>model&&waterfall.move(1),k:()=>model&&waterfall.move(-1),t:nextTakeover,
e:nextEffect,"/":()=>waterfall.search.focus()},signal);void poll(signal,unhurried=>refresh(unhurried).catch(async error=>{if(!isMissing(error))throw error;unhurried();
const elsewhere=mayBeElsewhere&&await findElsewhere(name.id,signal);mayBeElsewhere=false;if(elsewhere)go(elsewhere,"replace");else lose(messageOf(error))}),{refused:lose});
return h("div",{class:"run"},problem,top,approvals,work)}var storageKey2="fabric-theme";var themes=["auto","light","dark"];function themeButton(){let theme=themes.find(name=>name===localStorage.getItem(storageKey2))??
"auto";const apply=()=>{document.documentElement.dataset.theme=theme;button.textContent=`Theme: ${theme}`};const next=()=>{theme=themes[(themes.indexOf(theme)+1)%
themes.length];localStorage.setItem(storageKey2,theme);apply()};const button=h("button",{class:"quiet",onclick:next});apply();return button}var views={"":listView,run:runView,inbox:inboxView};function scrollKey(){return`fabric-scroll ${location.pathname}${location.search}`}function start(){const main=h(
"main",{tabindex:-1,onscroll:()=>sessionStorage.setItem(scrollKey(),String(main.scrollTop))});const links=[h("a",{href:"./"},"Runs"),...about.decides?[h("a",{href:"\
inbox"},"Inbox",waitingCount)]:[]];const origin=h("span",{class:"origin"});const signIn=h("button",{onclick:askForToken},"Sign in");let shown=new AbortController;
function show(){shown.abort();shown=new AbortController;for(const link of links)link.ariaCurrent=link.pathname===location.pathname?"page":null;let leftAt=Number(
sessionStorage.getItem(scrollKey()));const drawn=()=>{if(leftAt>0)main.scrollTop=leftAt;leftAt=0};const view=views[location.pathname.split("/").at(-1)];fill(main,
view({query:new URLSearchParams(location.search),signal:shown.signal,go,drawn}));main.scrollTop=0;main.focus();if(about.decides&&view!==inboxView)countWaiting(shown.
signal)}function go(href,how){history[how?"replaceState":"pushState"](null,"",href);sessionStorage.removeItem(scrollKey());show()}function drawSession(){fill(origin,
about.decides?about.label:`Export ${about.label}`);signIn.hidden=about.signedIn}document.body.prepend(h("header",{class:"bar"},h("span",{class:"brand"},h("img",
{src:"icon.svg",alt:""}),h("span",{},"Fabric")),h("nav",{},links),origin,signIn,themeButton(),h("button",{class:"quiet",onclick:showKeys},"Keys")),main);drawSession();
onSessionChange(drawSession);addEventListener("popstate",show);document.addEventListener("click",event=>{const link=event.target.closest("a");if(!link||link.download||
event.ctrlKey||event.metaKey||event.shiftKey||event.altKey)return;event.preventDefault();go(link.href)});bindKeys({r:()=>links[0].click(),i:()=>links[1]?.click(),
"?":showKeys});show()}var starting=new AbortController;var lock=h("p",{class:"empty",hidden:true},"This page needs its token. ",h("button",{onclick:askForToken},
"Sign in"));fill(document.body,lock,troubleNotice);onSessionChange(()=>{starting.abort();lock.remove();start()},starting.signal);watchSession(()=>{if(lock.hidden&&
lock.isConnected)askForToken();lock.hidden=false});
