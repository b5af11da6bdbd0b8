/* Code generated from src by go generate. DO NOT EDIT. */
var commands=/(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;var invisible=/[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;function spell(character){return character.
split("").map(unit=>`\\u${unit.charCodeAt(0).toString(16).padStart(4,"0")}`).join("")}function inert(text){return text.replaceAll("\r\n","\n").replace(commands,
spell)}function exact(text){return text.replace(invisible,spell)}function h(tag,attributes={},...children){const element=document.createElement(tag);for(const[name,
value2]of Object.entries(attributes)){if(typeof value2==="function")element.addEventListener(name.slice("on".length),value2);else if(value2!==void 0&&value2!==false)
element.setAttribute(name,value2===true?"":String(value2))}append(element,children);return element}function append(parent,child){if(Array.isArray(child))for(const each of child)
append(parent,each);else if(child)parent.append(typeof child==="string"?inert(child):child)}function fill(parent,...children){const focused=document.activeElement;
const name=focused instanceof HTMLElement&&parent.contains(focused)?focused.dataset.focus:void 0;parent.replaceChildren();append(parent,children);if(name)[...parent.
querySelectorAll("[data-focus]")].find(element=>element.dataset.focus===name)?.focus()}function place(element,from,to){element.style.left=`${from*100}%`;if(to!==
void 0)element.style.width=`${(to-from)*100}%`;return element}function badge(state,text=state){return h("span",{class:"badge","data-state":state},text)}function facts(entries){
return h("dl",{class:"facts"},entries.map(([name,value2])=>value2&&h("div",{},h("dt",{},name),h("dd",{},value2))))}function panel(title,...children){return h("s\
ection",{class:"panel","aria-label":title},children)}var storageKey="fabric-token";var asking;var given=new URLSearchParams(location.hash.slice(1)).get("token");if(given){sessionStorage.setItem(storageKey,given);history.
replaceState(null,"",location.pathname+location.search)}function token(){return sessionStorage.getItem(storageKey)}function askForToken(){asking??=new Promise(resolve=>{
const input=h("input",{type:"password",required:true,pattern:"[ -~]+",title:"ASCII characters",autocomplete:"current-password"});const submit=event=>{event.preventDefault();
sessionStorage.setItem(storageKey,input.value.trim());asking=void 0;dialog.remove();resolve()};const dialog=h("dialog",{"aria-label":"Sign in",onclose:()=>dialog.
isConnected&&dialog.showModal()},h("form",{onsubmit:submit},h("h2",{},"This page needs its token"),h("p",{},'It is the value of --http-token, or else the end of\
 the address that "fabric ui" printed.'),token()!==null&&h("p",{class:"problem",role:"alert"},"That token is wrong."),h("label",{},"Token",input),h("button",{class:"\
primary"},"Open")));document.body.append(dialog);dialog.showModal()});return asking}var pollMs=1e3;var restFactor=4;function address(path,query={}){const entries=Object.entries(query).flatMap(([name,value2])=>value2?[[name,String(value2)]]:[]);
return entries.length>0?`${path}?${new URLSearchParams(entries)}`:path}var Refusal=class extends Error{constructor(message,status){super(message);this.status=status}status};
async function request(path,init){for(;;){const sent=token();const headers={"Fabric-Page":"1",...sent&&{Authorization:`Bearer ${sent}`}};const response=await fetch(
`api/${path}`,{...init,headers}).catch(()=>{throw new Error('"fabric ui" does not answer')});if(response.ok)return response;if(response.status!==401)throw new Refusal(
(await response.text()).trim(),response.status);if(sent===token())await askForToken()}}async function get(path,query,signal){return(await request(address(path,query),
{signal})).json()}async function getPage(path,query,signal){let page=await get(path,query,signal);while(page.runs.length===0&&page.next)page=await get(path,{...query,
cursor:page.next},signal);return page}function messageOf(error){return error instanceof Error?error.message:String(error)}async function poll(signal,report2,work,everyMs=pollMs){
while(!signal.aborted){const began=performance.now();try{const result=await work();report2("");if(result==="done")return}catch(error){if(signal.aborted)return;const final=error instanceof
Refusal&&(error.status===400||error.status===403);report2(final?messageOf(error):`${messageOf(error)}. Trying again\u2026`);if(final)return}await new Promise(resolve=>setTimeout(
resolve,Math.min(3e4,Math.max(everyMs,restFactor*(performance.now()-began)))));if(document.hidden)await new Promise(resolve=>document.addEventListener("visibili\
tychange",resolve,{once:true}))}}var armingMs=600;var watched=new Set;var Arming=class{constructor(element,changed,signal){this.element=element;this.changed=changed;watched.add(this);signal.addEventListener(
"abort",()=>watched.delete(this))}element;changed;armed=false;place="";timer;locate(){const{x,y}=this.element.getBoundingClientRect();const before=this.place;this.
place=`${Math.round(x)} ${Math.round(y)}`;return this.place!==before}restart(){clearTimeout(this.timer);this.timer=setTimeout(()=>this.set(true),armingMs);this.
set(false)}set(armed){if(this.armed===armed)return;this.armed=armed;this.changed()}};function moved(){return[...watched].filter(each=>each.locate())}function disarmMoved(){
for(const each of moved())each.restart()}new MutationObserver(disarmMoved).observe(document.body,{subtree:true,childList:true,attributes:true,characterData:true});
addEventListener("resize",disarmMoved);addEventListener("scroll",moved,{capture:true});var prefix="fabric-draft ";function read(name){return JSON.parse(localStorage.getItem(name)??"null")}var graceMs=864e5;for(const name of Object.keys(localStorage)){
if(name.startsWith(prefix)&&read(name).until+graceMs<Date.now())localStorage.removeItem(name)}function draft(key){return read(prefix+key)?.text??""}function saveDraft(key,text,until){
if(text)localStorage.setItem(prefix+key,JSON.stringify({text,until}));else localStorage.removeItem(prefix+key)}var dayAndTime=new Intl.DateTimeFormat("en-GB",{weekday:"short",day:"numeric",month:"short",year:"numeric",hour:"2-digit",minute:"2-digit",second:"2-digit"});var zone=new Intl.
DateTimeFormat("en-GB",{timeZoneName:"short"});var numbers=new Intl.NumberFormat("en-US");function zoneName(date=new Date){return zone.formatToParts(date).find(
part=>part.type==="timeZoneName")?.value??""}function moment(at,withZone=true){const date=new Date(at);if(Number.isNaN(date.getTime()))return h("span",{},String(
at));const text=dayAndTime.format(date).replaceAll(",","");return h("time",{title:date.toISOString()},withZone?`${text} ${zoneName(date)}`:text)}function duration(ms){
const pair=(large,largeName,small,smallName)=>`${Math.floor(ms/large)} ${largeName} ${Math.floor(ms%large/small)} ${smallName}`;if(ms<1e3)return`${Math.round(ms)}\
 ms`;if(ms<6e4)return`${(ms/1e3).toFixed(ms<1e4?2:1)} s`;if(ms<36e5)return pair(6e4,"min",1e3,"s");if(ms<864e5)return pair(36e5,"h",6e4,"min");return pair(864e5,
"d",36e5,"h")}function figure(number){return numbers.format(number)}function count(number,noun){return`${figure(number)} ${noun}${number===1?"":"s"}`}var maxColouredChars=1e5;var maxIndent=16;var oneLineChars=100;var keywords="as|async|await|break|case|catch|class|const|continue|default|delete|do|else|enum|ex\
port|extends|finally|for|function|if|import|in|instanceof|interface|let|new|of|return|satisfies|switch|throw|try|type|typeof|var|void|while|yield";var codeToken=new RegExp(
[String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))`,String.raw`(?<string>"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?|${"`(?:[^`\\\\]|\\\\[^])*`?"})`,String.raw`(?<tool>\btools\.[\w$]+)`,
String.raw`(?<!\.)\b(?:(?<keyword>${keywords})|(?<number>\d[\w.]*|true|false|null|undefined))\b`,String.raw`[\w$]+|[^]`].join("|"),"g");var jsonToken=/(?<key>"(?:[^"\\]|\\.)*"(?=\s*:))|(?<string>"(?:[^"\\]|\\.)*"?)|(?<number>[\w.+-]+)|\{\}|\[\]|\S/g;
function kindOf(match){return Object.keys(match.groups).find(name=>match.groups[name]!==void 0)}function coloured(kind,text){return kind?h("span",{class:`token-${kind}`},
exact(text)):exact(text)}function highlightCode(lines){const code=lines.join("\n");if(code.length>maxColouredChars)return lines.map(line=>[exact(line)]);const result=[
[]];for(const match of code.matchAll(codeToken)){match[0].split("\n").forEach((piece,index)=>{if(index>0)result.push([]);if(piece)result.at(-1).push(coloured(kindOf(
match),piece))})}return result}function highlightJSON(json){if(json.length>maxColouredChars)return exact(json);const parts=[];let depth=0;const gap=level=>json.
length<=oneLineChars?" ":`
${"  ".repeat(Math.min(Math.max(level,0),maxIndent))}`;for(const match of json.matchAll(jsonToken)){const[text]=match;if(text==="}"||text==="]")parts.push(gap(--depth));
parts.push(coloured(kindOf(match),text));if(text==="{"||text==="[")parts.push(gap(++depth));else if(text===",")parts.push(gap(depth));else if(text===":")parts.push(
" ")}return parts}function keyOf(run,call){return JSON.stringify([run.tenant,run.run,call.call,call.digest])}var Approvals=class{constructor(about,signal){this.about=about;this.signal=
signal}about;signal;element=h("div",{class:"approvals"});cards=[];shown=new Set;update(runs,complete){const waiting=new Set(runs.flatMap(run=>run.pending.map(call=>keyOf(
run,call))));if(complete)for(const card of this.cards)card.keep(waiting);for(const run of runs){const pending=run.pending.filter(call=>!this.shown.has(keyOf(run,
call)));if(pending.length===0)continue;for(const call of pending)this.shown.add(keyOf(run,call));const card=new Card(this.about,{...run,pending},this.signal);this.
cards.push(card);this.element.append(card.element)}}};var Card=class{constructor(about,run,signal){this.run=run;this.arming=new Arming(this.approve,()=>this.draw(),
signal);this.rows=run.pending.map(call=>({call,key:keyOf(run,call),note:h("span",{class:"note"}),box:h("input",{type:"checkbox",checked:!draft(keyOf(run,call)),
"aria-label":`Call ${call.call}`,onchange:()=>this.saveTicks()})}));const expires=run.pending.reduce((first,call)=>Math.min(first,call.expires),Infinity);fill(this.
outcome,"You decide as ",h("b",{},about.by),". If nobody decides by ",moment(expires),", that is a denial.");this.element=h("section",{class:"card approval","ar\
ia-label":`Approvals of ${run.run}`},h("header",{},run.heading(run.pending.length)),h("ul",{},this.rows.map(({call,box,note})=>h("li",{},h("label",{},box,h("spa\
n",{class:"number"},String(call.call)),h("b",{},exact(call.name))),h("div",{},h("pre",{},highlightJSON(call.args)),call.reason&&h("p",{class:"muted"},call.reason)),
note))),h("footer",{},h("label",{},this.all,"All"),this.reason,this.deny,this.approve),this.outcome);this.draw()}run;element;rows;all=h("input",{type:"checkbox",
onclick:()=>this.tickAll()});reason=h("input",{"aria-label":"Reason",placeholder:"Reason, for the journal. On a denial, the program reads it too."});approve=h("\
button",{class:"primary",onclick:click=>click.detail<2&&this.send(true)});deny=h("button",{class:"danger",onclick:click=>click.detail<2&&this.send(false)});outcome=h(
"p",{class:"outcome",role:"status",tabindex:-1});arming;busy=false;keep(waiting){for(const row2 of this.rows){const gone=!waiting.has(row2.key);if(row2.decided||
row2.box.disabled===gone)continue;row2.box.disabled=gone;fill(row2.note,gone&&badge("gone","no longer waiting"))}this.draw()}open(){return this.rows.filter(row2=>!row2.
box.disabled)}ticked(){return this.open().filter(row2=>row2.box.checked)}tickAll(){for(const row2 of this.open())row2.box.checked=this.all.checked;this.saveTicks()}saveTicks(){
for(const{key,box,call}of this.open())saveDraft(key,box.checked?"":"unticked",call.expires);this.draw()}setBusy(busy){this.busy=busy;this.draw()}draw(){const open=this.
open().length;const ticked=this.ticked().length;this.approve.textContent=`Approve ${count(ticked,"call")}`;this.deny.textContent=`Deny ${count(ticked,"call")}`;
this.approve.disabled=this.deny.disabled=this.busy||!this.arming.armed||ticked===0;this.all.disabled=this.reason.disabled=open===0;this.all.checked=ticked>0&&ticked===
open;this.all.indeterminate=ticked>0&&ticked<open;this.element.classList.toggle("settled",open===0)}async send(approve){const rows=this.ticked();const calls=Object.
fromEntries(rows.map(({call})=>[call.call,call.digest]));const body=JSON.stringify({tenant:this.run.tenant,run:this.run.run,calls,approve,reason:this.reason.value.
trim()});this.setBusy(true);this.outcome.focus({preventScroll:true});try{this.settle(rows,approve,await(await request("decide",{method:"POST",body})).json())}catch(error){
this.tell(messageOf(error),true)}this.setBusy(false)}settle(rows,approve,decisions){const standing=new Map(decisions.map(decision=>[decision.call,decision]));let lost=0;
for(const row2 of rows){const decision=standing.get(row2.call.call);if(decision?.approved!==approve)lost++;if(!decision)continue;const state=decision.approved?"\
approved":"denied";row2.decided=row2.box.disabled=true;fill(row2.note,badge(state,`${state} by ${decision.by}`))}const verb=approve?"approved":"denied";if(lost>
0)this.tell(`${count(lost,"call")} could not be ${verb}: another decision or a cancel came first.`,true);else this.tell(`You ${verb} ${count(rows.length,"call")}\
. The run goes on as soon as its host is there.`,false);this.reason.value=""}tell(text,failed){fill(this.outcome,text);this.outcome.classList.toggle("failed",failed);
this.element.classList.toggle("failed",failed)}};var help=[["r","Runs"],["i","Inbox"],["/","Filter the runs, or a run's calls"],["Esc","Leave a field"],["j k","Next and previous run or row"],["\u2190 \u2192","\
Previous and next event"],["Home End","First and last event"],["e","Next effect"],["t","Next takeover"],["?","This list"]];function takesKeys(target){return target instanceof
HTMLElement&&target.matches("select, textarea, input:not([type=range], [type=checkbox], [type=radio])")}function bindKeys(bindings,signal){document.addEventListener(
"keydown",event=>{if(event.defaultPrevented||event.ctrlKey||event.metaKey||event.altKey||document.querySelector("dialog[open]"))return;if(takesKeys(event.target)){
if(event.key!=="Escape")return;event.target.blur()}else if(Object.hasOwn(bindings,event.key))bindings[event.key]();else return;event.preventDefault()},{signal})}
function linkKeys(list){const move=by=>{const links=[...list.querySelectorAll("a.run-link")];links[Math.max(0,links.indexOf(document.activeElement)+by)]?.focus()};
return{j:()=>move(1),k:()=>move(-1)}}function showKeys(){const dialog=h("dialog",{"aria-label":"Keys",onclose:()=>dialog.remove()},h("h2",{},"Keys"),h("dl",{class:"\
keys"},help.map(([keys,meaning])=>[h("dt",{},keys.split(" ").map(key=>h("kbd",{},key))),h("dd",{},meaning)])),h("button",{onclick:()=>dialog.close()},"Close"));
document.body.append(dialog);dialog.showModal()}function runAddress(tenant,id){return address("run",{tenant,id})}function setTitle(title){document.title=`${inert(title)} \xB7 Fabric`}function problemLine(){const line=h(
"p",{class:"problem",role:"alert"});return[line,problem2=>line.textContent===inert(problem2)||fill(line,problem2)]}function inboxView({about,query,signal}){const cursor=query.get("cursor")??"";const approvals=new Approvals(about,signal);const empty=h("p",{class:"empty"},"Loo\
king\u2026");const next=h("a",{hidden:true},"More \u2192");const[problem2,report2]=problemLine();setTitle("Inbox");bindKeys(linkKeys(approvals.element),signal);
void poll(signal,report2,async()=>{const page=await getPage("inbox",{cursor},signal);const runs=page.runs.map(({tenant,id:run,pending=[],conversation,started})=>({
tenant,run,pending,heading:()=>[h("h2",{},h("a",{class:"run-link",href:runAddress(tenant,run)},exact(run))),facts([["Tenant",tenant],["Conversation",conversation&&
exact(conversation)],["Started",moment(started)]])]}));approvals.update(runs,!page.next&&!cursor);fill(empty,runs.length===0&&"No call is waiting for a decision\
.");next.hidden=!page.next;next.href=address("inbox",{cursor:page.next})});return h("div",{class:"sheet narrow"},h("div",{class:"title"},h("h1",{},"Inbox"),h("s\
pan",{class:"muted"},"No call here has started. The first decision on a call stands.")),problem2,approvals.element,empty,h("p",{class:"paging"},cursor&&h("a",{href:"\
inbox"},"\u2190 First"),next))}var statuses=["running","waiting","parked","ok","error","interrupted","refused","cancelled","internal"];var filterNames=["tenant","status","conversation","tool",
"since","until"];var shownTools=6;function listView(context){const{query,signal}=context;const filter=Object.fromEntries(filterNames.flatMap(name=>query.get(name)?
[[name,query.get(name)]]:[]));const cursor=query.get("cursor")??"";const results=h("div",{},h("p",{class:"empty"},"Searching\u2026"));const[problem2,report2]=problemLine();
const form=filterForm(context,filter);let drawn="";setTitle("Runs");bindKeys({...linkKeys(results),"/":()=>form.querySelector("input").focus()},signal);void poll(
signal,text=>{report2(text);if(text&&!drawn)fill(results)},async()=>{const page=await getPage("runs",{...filter,cursor},signal);if(drawn===JSON.stringify(page))
return;drawn=JSON.stringify(page);fill(results,page.runs.length>0?table(page,!context.about.tenant):nothing(Object.keys(filter).length>0||cursor!==""),h("p",{class:"\
paging"},cursor&&h("a",{href:address("./",filter),"data-focus":"newest"},"\u2190 Newest"),page.next&&h("a",{href:address("./",{...filter,cursor:page.next}),"dat\
a-focus":"older"},"Older \u2192")))});return h("div",{class:"sheet"},h("div",{class:"title"},h("h1",{},"Runs"),openByID(context,filter)),form,problem2,results)}
function localTime(utc){const date=new Date(utc??NaN);return Number.isNaN(date.getTime())?"":new Date(date.getTime()-date.getTimezoneOffset()*6e4).toISOString().
slice(0,16)}function filterForm({about,go},filter){const text=(label,name,placeholder)=>h("label",{},label,h("input",{name,value:filter[name],placeholder,spellcheck:"\
false",autocomplete:"off"}));const time=(label,name)=>h("label",{},label,h("input",{name,type:"datetime-local",max:"9999-12-31T23:59",value:localTime(filter[name])}));
const submit=event=>{event.preventDefault();const chosen=Object.fromEntries([...new FormData(form)].map(([name,value2])=>[name,String(value2).trim()]));for(const name of[
"since","until"])chosen[name]&&=new Date(chosen[name]).toISOString();go(address("./",chosen))};const form=h("form",{class:"filters",role:"search",onsubmit:submit},
text("Tool called","tool","its exact name"),text("Conversation","conversation","any"),!about.tenant&&text("Tenant","tenant","all"),h("label",{},"Status",h("sele\
ct",{name:"status"},h("option",{value:""},"any"),statuses.map(status=>h("option",{selected:status===filter.status},status)))),time("Started from","since"),time(
"Started before","until"),h("button",{class:"primary"},"Filter"),Object.keys(filter).length>0&&h("a",{href:"./"},"Clear"));return form}function openByID({about,
go},filter){const input=h("input",{"aria-label":"Open a run by its ID",placeholder:"Open a run by its ID",required:true,spellcheck:"false"});const submit=event=>{
event.preventDefault();go(runAddress(filter.tenant??about.tenant,input.value.trim()))};return h("form",{onsubmit:submit},input)}function nothing(filtered){return h(
"p",{class:"empty"},filtered?"No run matches.":["No runs yet. Try ",h("code",{},"echo 'return 6 * 7' | fabric run -")])}function table(page,withTenant){const headings=[
"Run","Status",`Started (${zoneName()})`,"Took",...withTenant?["Tenant"]:[],"Conversation","Tools called"];return h("div",{class:"card"},h("table",{class:"runs"},
h("thead",{},h("tr",{},headings.map(heading2=>h("th",{scope:"col"},heading2)))),h("tbody",{},page.runs.map(run=>row(run,withTenant)))))}function row(run,withTenant){
const href=runAddress(run.tenant,run.id);const narrow=(name,value2)=>h("a",{href:address("./",{[name]:value2}),"data-focus":`${href} ${name} ${value2}`},exact(value2));
const tools=run.called??[...new Set(run.pending)];return h("tr",{},h("td",{class:"id"},h("a",{class:"run-link",href,"data-focus":href},exact(run.id))),h("td",{},
badge(run.status)),h("td",{},moment(run.started,false)),h("td",{},run.ended&&duration(Date.parse(run.ended)-Date.parse(run.started))),withTenant&&h("td",{},narrow(
"tenant",run.tenant)),h("td",{class:"id"},run.conversation&&narrow("conversation",run.conversation)),h("td",{class:"tools",title:exact(tools.join(", "))},run.pending&&
h("span",{},`${count(run.pending.length,"call")} to decide:`),tools.slice(0,shownTools).map(tool=>narrow("tool",tool)),tools.length>shownTools&&h("span",{},`and\
 ${tools.length-shownTools} more`)))}var openingChars=2e4;var restMs=80;var shownHistory=50;function value(title,text,paint=exact){const body=h("pre",{},text.length>openingChars?exact(text.slice(0,
openingChars)):paint(text));if(text.length>openingChars)body.append(h("button",{onclick:()=>fill(body,paint(text))},`Show all ${figure(text.length)} characters`));
return h("div",{class:"value"},h("h3",{},title),body)}function attemptsOf(call){return call.attempts.filter(attempt=>!attempt.void).length}function starts(attempts){
return["never started","started at most once"][attempts]??`started at most ${attempts} times`}var Detail=class{constructor(seek){this.seek=seek;this.element=panel(
"Details",this.heading,this.body)}seek;element;heading=h("header");body=h("div",{class:"scroll detail",tabindex:0});fetching=new AbortController;drawn="";show(model,number){
const call=model.callAt(number);const subject=call?JSON.stringify(call):`${number} ${model.run.hash}`;if(subject===this.drawn)return;this.drawn=subject;this.fetching.
abort();this.body.scrollTop=0;if(!call)return this.drawEvent(model,model.event(number));this.drawCall(model,call);if(call.cut)void this.fetchWhole(model,call)}async fetchWhole(model,call){
const{signal}=this.fetching=new AbortController;const{tenant,id,hash}=model.run;await new Promise(resolve=>setTimeout(resolve,restMs));try{this.drawCall(model,{
...await get("call",{tenant,id,hash,call:call.call},signal),repeats:call.repeats})}catch(error){if(!signal.aborted)this.body.prepend(h("p",{class:"problem"},`Th\
ese values are cut short: ${messageOf(error)}`))}}drawCall(model,call){const{approval,decision}=call;const json=call.cut?exact:highlightJSON;const history2=model.
run.events.filter(event=>event.call===call.call).slice(0,shownHistory);const started=attemptsOf(call);fill(this.heading,h("h2",{},`Call ${call.call}`),h("code",
{class:"what"},exact(call.name)),badge(call.state),call.effect?badge("effect"):badge("repeatable"),call.repeats!==void 0&&badge("repeat",`same name and argument\
s as call ${call.repeats}`));fill(this.body,h("div",{class:"values"},value("Arguments",call.args,json),call.error!==void 0?value("Error",call.error):call.state===
"ok"&&value("Result",call.value??"null",json)),facts([["Attempts",call.attempts.length===started?String(started):`${call.attempts.length}, of which ${call.attempts.
length-started} never started`],["Took",started>0&&call.resultEvent!==void 0&&duration(call.durationMs)],["Held because",approval?.reason],[decision?.approved?"\
Approved":"Denied",decision&&[`by ${decision.by}`,decision.reason&&`: ${decision.reason}`,h("span",{class:"muted"}," \xB7 ",moment(decision.at))]],["Images",call.
images?.join("; ")]]),h("div",{class:"history"},history2.map(event=>h("button",{title:`Event ${event.event}, on ${event.node}`,onclick:()=>this.seek(event.event)},
event.type,h("span",{class:"muted"},` +${duration(model.elapsed(event.event))}`)))),h("footer",{},facts([["Node",call.node],["Host",call.host],["Idempotency key",
call.idempotencyKey]])))}caught(model,takeover){const calls=model.run.calls.filter(call=>call.attempts.some(attempt=>attempt.event<takeover)&&takeover<(call.resultEvent??
Infinity));return[h("h3",{},`${count(calls.length,"call")} had no result yet`),h("div",{class:"history"},calls.slice(0,shownHistory).map(call=>h("button",{onclick:()=>this.
seek(call.event)},`Call ${call.call}, `,h("b",{},exact(call.name)),`: ${call.state}, ${starts(attemptsOf(call))}`)))]}drawEvent(model,event){const{header,outcome,
chargedMs,commits,hash}=model.run;const place2=[["At",moment(event.at)],["Node",event.node],["Commit",`${figure(event.commit)} of ${figure(commits)}`]];if(event.
type==="header"){const payloads=Object.entries(header.payloads??{});fill(this.heading,h("h2",{},"Submission"),h("span",{class:"muted"},count(payloads.length,"pa\
yload")));fill(this.body,payloads.map(([key,text])=>value(`\u03C0.${exact(key)}`,text)),h("footer",{},facts([...place2,["Host",header.host],["Pool",header.pool],
["Timeout",duration(header.settings.timeoutMs)],["Engine",header.engine]])))}else if(event.type==="outcome"&&outcome){fill(this.heading,h("h2",{},"Outcome"),badge(
outcome.status));fill(this.body,value("What the model read",outcome.text,text=>text),outcome.fault&&value("Fault, which only the host was told",outcome.fault),h(
"footer",{},facts([...place2,["Time charged",duration(chargedMs)],["Last commit's hash",h("code",{},hash)]])))}else{fill(this.heading,h("h2",{},event.takeover?"\
Takeover":`Event ${figure(event.event)}`),!event.takeover&&badge(event.type));fill(this.body,h("p",{},event.text),event.takeover&&this.caught(model,event.event),
h("footer",{},facts(place2)))}}};async function download({tenant,id}){const file=await(await request(address("export",{tenant,id}),{})).blob();const href=URL.createObjectURL(file);h("a",{href,download:`${id.
replace(/[^\w.-]/g,"_")}.jsonl`}).click();setTimeout(()=>URL.revokeObjectURL(href),6e4)}function verdict({run,replay}){const chain=run.damage?badge("bad",`\u2715 Dam\
aged at commit ${figure(run.damage.commit)}`):badge("good",`\u2713 Chain whole, ${count(run.commits,"commit")}`);if(!replay)return[chain,badge("unknown","Replay\
 pending")];const problem2=replay.problems?.find(each=>each.kind==="divergence")??replay.problems?.[0];if(problem2)return[chain,badge("bad",problem2.kind==="div\
ergence"?`\u2715 Replay diverges at event ${figure(problem2.event)}`:"\u2715 Not verified")];return[chain,badge("good",`\u2713 Replay matches${!run.outcome?" so\
 far":replay.cut?" up to the cut":""}`)]}function notices({run,replay},seek){const damage=run.damage&&{event:run.damage.event,message:`the journal is damaged at\
 commit ${run.damage.commit}: ${run.damage.problem}`};const problems=replay?.problems??(damage?[damage]:[]);return[problems.map(({event,message})=>h("p",{class:"\
problem"},`${message[0].toUpperCase()}${message.slice(1)}. From there on, this page proves nothing. `,h("button",{"data-focus":`problem ${event}`,onclick:()=>seek(
event)},"Go there"))),replay?.engine&&replay.engine!==replay.replayEngine&&h("p",{class:"notice"},`The run used the engine ${replay.engine}, and this replay ${replay.
replayEngine}.`,!replay.verified&&" A divergence may be the engine's doing.")]}function heading(model,seek,nextTakeover,report2){const{run}=model;const{conversation,
scope={}}=run.header;return[h("div",{class:"title"},h("h1",{},exact(run.id)),badge(run.status),run.takeovers>0&&h("button",{class:"badge","data-state":"takeover",
"data-focus":"takeovers",onclick:nextTakeover},count(run.takeovers,"takeover")),h("span",{class:"verdict",role:"status","aria-label":"Verdict"},verdict(model)),
h("button",{"data-focus":"export",onclick:()=>download(run).catch(error=>report2(messageOf(error)))},"Export")),facts([["Started",moment(run.started)],[run.outcome?
"Took":"Last event after",duration(run.last-run.started)],["Tenant",run.tenant],["Conversation",conversation&&h("a",{href:address("./",{tenant:run.tenant,conversation}),
"data-focus":"conversation"},exact(conversation))],["Scope",exact(Object.entries(scope).map(([key,value2])=>`${key}=${value2}`).join(", "))]]),notices(model,seek)]}var Model=class{constructor(run,earlier){this.run=run;this.earlier=earlier;this.calls=new Map(run.calls.map(call=>[call.call,call]));this.journaled=run.calls.map(
({call,name,args,line,event,resultEvent})=>({call,name,args,line,made:event,settled:resultEvent}))}run;earlier;calls;replay;journaled;get trace(){return this.replay??
this.earlier}get lastEvent(){return this.run.events.length}event(number){return this.run.events[number-1]}callAt(number){return this.calls.get(this.event(number).
call??0)}failedLineAt(number){const{outcome}=this.run;if(outcome?.status!=="error"||number!==this.lastEvent)return void 0;const error=outcome.text.slice(outcome.
text.lastIndexOf("\nError (")+1);return Number(/^ {2}at line (\d+), column/m.exec(error)?.[1])||void 0}elapsed(number){return this.event(number).at-this.run.started}pendingAt(number){
const calls=this.trace&&number<=this.trace.through?this.trace.traced:this.journaled;return calls.filter(call=>call.made<=number&&(!call.settled||number<call.settled))}};
function following(events,after){return events.find(event=>event>after)??events[0]}var shownCalls=30;var logPageLines=60;var lineChars=2e3;var PendingCalls=class{constructor(seek){this.seek=seek;this.element=panel("Pending calls",h("header",{},
h("h2",{},"Pending calls"),this.total),this.body)}seek;element;total=h("span",{class:"muted"});body=h("div",{class:"scroll lines"});show(model,event){const pending=model.
pendingAt(event);fill(this.total,pending.length>0?figure(pending.length):"none");fill(this.body,pending.slice(0,shownCalls).map(({call,name,args})=>h("button",{
"data-focus":`call ${call}`,onclick:()=>this.seek(model.calls.get(call)?.event)},h("span",{class:"number"},String(call)),h("span",{class:"what"},h("b",{class:model.
calls.get(call)?.effect?"effect":""},exact(name)),h("span",{class:"muted"},exact(args))))),pending.length>shownCalls&&h("p",{class:"empty"},`and ${figure(pending.
length-shownCalls)} more`))}};function logText(text){const line=h("span",{class:"text"},text.slice(0,lineChars));if(text.length>lineChars)line.append(h("button",
{onclick:()=>fill(line,text)},`Show all ${figure(text.length)} characters`));return line}var Logs=class{element;total=h("span",{class:"muted"});body=h("div",{class:"\
scroll lines",tabindex:0});constructor(){this.element=panel("Logs",h("header",{},h("h2",{},"Logs"),this.total),this.body)}show(model,event,lines=logPageLines){const replay=model.
trace;if(!replay)return fill(this.total,"await the replay");const written=replay.logs.findLastIndex(line=>line.event<=event)+1;fill(this.total,written===replay.
logs.length?count(written,"line"):`${figure(written)} of ${count(replay.logs.length,"line")}`,replay.logsDropped>0&&`; ${figure(replay.logsDropped)} later ones \
were not kept`,event>replay.through&&`; known only up to event ${figure(replay.through)}`);fill(this.body,written>lines&&h("button",{class:"quiet",onclick:()=>this.
show(model,event,5*lines)},"Show earlier lines"),replay.logs.slice(Math.max(0,written-lines),written).map(line=>h("div",{class:line.event===event?"fresh":""},h(
"span",{class:"number",title:"The event that led to this line"},String(line.event)),logText(line.text))));if(lines===logPageLines)this.body.scrollTop=this.body.
scrollHeight}};var partLines=2e3;var Source=class{constructor(seek){this.seek=seek;this.element=panel("Program",h("header",{},h("h2",{},"Program"),this.where),this.body)}seek;element;body=h(
"div",{class:"code scroll",tabindex:0});where=h("span",{class:"muted"});lines=[];drawn=[];firstLine=1;marked=[];eventsOfLine=new Map;current=1;setRun(model){this.
lines=model.run.header.code.replace(/\r?\n$/,"").split(/\r\n|[\n\r\u2028\u2029]/);const byLine=Map.groupBy(model.run.calls,call=>call.line??0);this.eventsOfLine=
new Map([...byLine].map(([line,calls])=>[line,calls.map(call=>call.event)]));this.draw(this.firstLine)}show(model,event,reveal){this.current=event;const failed=model.
failedLineAt(event);const line=failed??model.callAt(event)?.line;const pending=model.pendingAt(event).flatMap(call=>call.line??[]);const inView=line??pending[0];
if(reveal&&inView&&inView<=this.lines.length&&!this.lineAt(inView))this.draw(inView-(inView-1)%partLines);for(const element of this.marked){element.classList.remove(
"pending");element.ariaCurrent=null}this.marked=[...new Set(pending)].flatMap(each=>this.lineAt(each)??[]);for(const element of this.marked)element.classList.add(
"pending");const current=this.lineAt(line);if(current){current.ariaCurrent="step";this.marked.push(current)}fill(this.where,line?`${failed?"failed ":""}at line ${line}`:
pending.length>0&&`waiting at line ${pending[0]}`);this.body.classList.toggle("failed",failed!==void 0);if(reveal)this.reveal(this.lineAt(inView))}lineAt(line){
return this.drawn[(line??0)-this.firstLine]}reveal(line){const{scrollTop,clientHeight}=this.body;if(line&&(line.offsetTop<scrollTop||line.offsetTop+line.offsetHeight>
scrollTop+clientHeight))this.body.scrollTop=line.offsetTop-clientHeight/3}draw(firstLine){this.firstLine=firstLine;this.drawn=highlightCode(this.lines.slice(firstLine-
1,firstLine-1+partLines)).map((content,index)=>{const line=firstLine+index;const events=this.eventsOfLine.get(line);return h("div",{class:"line"},h("span",{class:"\
number"},String(line)),h("code",{},content),events&&h("button",{"data-focus":`line ${line}`,title:"Go to this line's next call",onclick:()=>this.seek(following(
events,this.current))},count(events.length,"call")))});const other=first=>h("button",{class:"quiet",onclick:()=>this.draw(first)},`Show from line ${figure(first)}`);
fill(this.body,firstLine>1&&other(firstLine-partLines),this.drawn,firstLine+partLines<=this.lines.length&&other(firstLine+partLines))}};var markSpots=300;var Stepper=class{element;slider;marks=h("div",{class:"marks"});position=h("span",{class:"position"});account=h("span",{class:"account"});constructor(seek){
this.slider=h("input",{type:"range",min:1,"aria-label":"Event",oninput:()=>seek(this.slider.valueAsNumber)});const step=(label,sign,by)=>h("button",{"aria-label":label,
title:label,onclick:()=>seek(this.slider.valueAsNumber+by)},sign);this.element=h("section",{class:"card stepper","aria-label":"Stepper"},h("div",{class:"steps"},
step("First event","\xAB",-Infinity),step("Previous event","\u2039",-1),step("Next event","\u203A",1),step("Last event","\xBB",Infinity)),h("div",{class:"track"},
this.marks,this.slider),this.position,this.account)}setRun(model){this.slider.max=String(model.lastEvent);this.position.style.width=`${9+2*figure(model.lastEvent).
length}ch`;const marks=new Map;for(const event of model.run.events){const call=model.callAt(event.event);const kind=event.event===model.run.damage?.event?"damag\
e":event.takeover?"takeover":event.type==="decision"||event.type==="approval"?"approval":call?.effect&&call.event===event.event?"effect":"";const at=(event.event-
1)/Math.max(1,model.lastEvent-1);const spot=`${kind} ${Math.round(at*markSpots)}`;if(kind&&!marks.has(spot))marks.set(spot,place(h("i",{class:kind,title:`${kind}\
 at event ${event.event}`}),at))}fill(this.marks,[...marks.values()])}show(model,number){const event=model.event(number);this.slider.value=String(number);this.slider.
ariaValueText=`Event ${number}: ${event.text}`;fill(this.position,"Event ",h("b",{},figure(number)),` of ${figure(model.lastEvent)}`);fill(this.account,h("span",
{class:"muted"},`+${duration(model.elapsed(number))}`),h("b",{},event.takeover?"takeover":event.type),h("span",{class:"what"},exact(event.text)))}};var rowHeight=26;var spareRows=6;var maxHeight=8e6;var Rows=class{element;extent=h("div",{class:"extent"});window=h("div",{class:"window"});length=0;selected=-1;render=()=>h(
"div");drawnFrom=-1;constructor(label,backdrop,signal){this.extent.append(backdrop,this.window);this.element=h("div",{class:"rows",role:"listbox",tabindex:0,"ar\
ia-label":label,onscroll:()=>this.scrolled()},this.extent);const resizing=new ResizeObserver(()=>this.select(this.selected,true));resizing.observe(this.element);
signal.addEventListener("abort",()=>resizing.disconnect())}set(length,render){this.length=length;this.render=render;this.extent.style.height=`${length*rowHeight*
this.squeeze()}px`}select(index,reveal){this.selected=index;const{scrollTop,clientHeight}=this.element;const top=index*rowHeight-scrollTop/this.squeeze();if(reveal&&
index>=0&&(top<0||top+rowHeight>clientHeight)){this.element.scrollTop=(index*rowHeight-clientHeight/2)*this.squeeze()}this.draw()}squeeze(){return Math.min(1,maxHeight/
(this.length*rowHeight))}scrolled(){if(this.element.scrollTop!==this.drawnFrom)this.draw()}draw(){const{scrollTop,clientHeight}=this.element;const inView=Math.ceil(
clientHeight/rowHeight);const atEnd=this.squeeze()<1&&scrollTop+clientHeight>=this.element.scrollHeight-1;const offset=atEnd?this.length*rowHeight-clientHeight:
scrollTop/this.squeeze();const first=Math.max(0,Math.floor(offset/rowHeight)-spareRows);const rows=Array.from({length:Math.min(this.length-first,inView+2*spareRows)},
(_,place2)=>{const index=first+place2;const state={id:`row-${index}`,role:"option",ariaSelected:String(index===this.selected),ariaPosInSet:String(index+1),ariaSetSize:String(
this.length)};return Object.assign(this.render(index),state)});this.drawnFrom=scrollTop;this.window.style.top=`${scrollTop+first*rowHeight-offset}px`;this.element.
setAttribute("aria-activedescendant",`row-${this.selected}`);fill(this.window,rows)}};var waitShare=.2;var allWaitsShare=.6;var Scale=class{folds=[];places;constructor(events){const gaps=events.map((event,index)=>({ms:index===0?0:Math.max(0,event.
at-events[index-1].at),idle:event.type==="resume"||events[index-1]?.type==="park"}));const work=gaps.reduce((sum,gap)=>sum+(gap.idle?0:gap.ms),0);const longest=Math.
max(work,1)*Math.min(waitShare,allWaitsShare/gaps.filter(gap=>gap.idle).length);let width=0;const ends=gaps.map(gap=>width+=gap.idle?Math.min(gap.ms,longest):gap.
ms);this.places=ends.map(end=>end/(width||1));gaps.forEach(({idle,ms},index)=>{if(idle&&ms>longest)this.folds.push({from:this.places[index-1],to:this.places[index],
ms})})}at(event){return event?this.places[event-1]:1}};var modes=["calls","effects","events"];var maxMarks=100;var barTitles={held:"Held for a decision",effect:"An effect",repeatable:"A repeatable call"};function clearOfEnds(at){
return Math.min(Math.max(at,.25),.62)}var Waterfall=class{constructor(query,signal,seek,changed){this.seek=seek;this.changed=changed;this.mode=modes.find(mode=>mode===
query.get("show"))??modes[0];this.search=h("input",{type:"search","aria-label":"Filter rows",placeholder:"Filter by name or value",value:query.get("find")??"",oninput:()=>this.
refilter()});this.list=new Rows("Rows",h("div",{class:"backdrop columns"},this.marks),signal);this.list.element.addEventListener("keydown",event=>{if(event.key!==
"ArrowDown"&&event.key!=="ArrowUp")return;event.preventDefault();this.move(event.key==="ArrowDown"?1:-1)});this.element=panel("Waterfall",h("header",{},this.tabs,
this.search),h("div",{class:"axis columns"},h("span",{class:"number"},"#"),h("span"),h("span",{class:"number"},"Line"),this.axis,h("span",{class:"took"},"Took")),
this.empty,this.list.element)}seek;changed;element;search;mode;tabs=h("div",{class:"tabs"});axis=h("div",{class:"lane"});marks=h("div",{class:"lane"});playhead=h(
"i",{class:"playhead"});empty=h("p",{class:"empty"});list;model;scale;rows=[];current=1;setRun(model){this.model=model;this.scale=new Scale(model.run.events);const folds=this.
scale.folds.slice(0,maxMarks);const takeovers=model.run.events.filter(event=>event.takeover).slice(0,maxMarks);const longest=folds.toSorted((a,b)=>b.ms-a.ms).at(
0);const total=model.run.last-model.run.started;fill(this.marks,folds.map(fold=>place(h("i",{class:"fold"}),fold.from,fold.to)),takeovers.map(event=>place(h("i",
{class:"takeover-line"}),this.scale.at(event.event))),this.playhead);fill(this.axis,h("span",{class:"start"},"0"),folds.length===0&&total>=2&&place(h("span",{class:"\
tick"},duration(total/2)),.5),longest&&place(h("span",{class:"tick folded",title:"Hatched waits are not drawn to scale"},`${duration(longest.ms)} wait`),clearOfEnds(
(longest.from+longest.to)/2)),h("span",{class:"end"},duration(total)));this.filter()}show(event,reveal){this.current=event;place(this.playhead,this.scale.at(event));
this.list.select(this.selected(),reveal)}move(by){const selected=this.selected();const row2=selected>=0?this.rows[selected+by]:by>0?this.rows.find(each=>each.event.
event>this.current)??this.rows[0]:this.rows.findLast(each=>each.event.event<this.current);this.seek(row2?.event.event)}selected(){const call=this.model.callAt(this.
current);return this.rows.findIndex(row2=>row2.call?row2.call===call:row2.event.event===this.current)}refilter(){this.filter();this.list.element.scrollTop=0;this.
show(this.current,true);this.changed()}filter(){const{run}=this.model;const wanted=this.search.value.trim().toLowerCase();const matches=text=>!wanted||text.toLowerCase().
includes(wanted);this.rows=run.events.flatMap(event=>{if(this.mode==="events")return matches(`${event.type} ${event.text}`)?[{event}]:[];if(event.takeover)return[
{event}];const call=this.model.callAt(event.event);const listed=call?.event===event.event&&(this.mode==="calls"||call.effect);return listed&&matches(`${call.name}\
 ${call.args} ${call.value??call.error??""} ${call.state}`)?[{event,call}]:[]});this.list.set(this.rows.length,index=>this.row(this.rows[index]));this.element.dataset.
mode=this.mode;fill(this.empty,this.rows.length===0&&(wanted?"Nothing matches.":`The run has made no ${this.mode}.`));const counts=[run.calls.length,run.calls.filter(
call=>call.effect).length,run.events.length];fill(this.tabs,modes.map((mode,index)=>{const choose=()=>{this.mode=mode;this.refilter()};return h("button",{"aria-\
pressed":String(mode===this.mode),"data-focus":mode,onclick:choose},mode[0].toUpperCase()+mode.slice(1)," ",h("span",{},figure(counts[index])))}))}row({event,call}){
const cells=call?this.callCells(call):this.eventCells(event);const row2=h("div",{class:call?"row columns":"row event",onpointerdown:()=>this.seek(event.event)},
cells);row2.classList.toggle("future",event.event>this.current);row2.classList.toggle("takeover",event.takeover===true);row2.classList.toggle("unproven",event.event>=
(this.model.run.damage?.event??Infinity));return row2}eventCells(event){return[h("span",{class:"number"},this.mode==="events"&&String(event.event)),h("b",{},event.
takeover?"takeover":event.type),h("span",{class:"what"},exact(event.text)),h("span",{class:"took"},`+${duration(this.model.elapsed(event.event))}`)]}callCells(call){
const bar=(kind,from,to)=>place(h("i",{class:`span ${kind}`,"data-state":call.state,title:barTitles[kind]}),this.scale.at(from),this.scale.at(to));const attempt=call.
attempts.find(each=>!each.void);return[h("span",{class:"number"},String(call.call)),h("span",{class:"what"},h("b",{class:call.effect?"effect":""},exact(call.name)),
call.decision?.approved&&h("span",{class:"approved",title:`Approved by ${call.decision.by}`},"\u2713"),call.repeats!==void 0&&badge("repeat",`same as ${call.repeats}`),
h("span",{class:"muted"},exact(call.args))),h("span",{class:"number"},call.line!==void 0&&String(call.line)),h("span",{class:"lane"},call.approval&&bar("held",call.
approval.event,call.decision?.event??call.resultEvent),attempt&&bar(call.effect?"effect":"repeatable",attempt.event,call.resultEvent)),h("span",{class:"took"},call.
state==="ok"?duration(call.durationMs):badge(call.state))]}};var addressRestMs=150;function runView({about,query,signal}){const name={tenant:query.get("tenant")??"",id:query.get("id")??""};let model;let chosen=Math.floor(
Number(query.get("event")))||void 0;let addressTimer;const current=()=>Math.max(1,Math.min(chosen??Infinity,model?.lastEvent??1));const seek=event=>{if(event===
void 0||!model?.lastEvent)return;chosen=event>=model.lastEvent?void 0:Math.max(1,event);show(model,true);updateAddress()};const nextTakeover=()=>seek(following(
model?.run.events.filter(event=>event.takeover).map(event=>event.event)??[],current()));const nextEffect=()=>seek(following(model?.run.calls.filter(call=>call.effect).
map(call=>call.event)??[],current()));const[problem2,report2]=problemLine();const top=h("header",{},h("p",{class:"empty"},"Reading the journal\u2026"));const approvals=new Approvals(
about,signal);const stepper=new Stepper(seek);const waterfall=new Waterfall(query,signal,seek,updateAddress);const source=new Source(seek);const detail=new Detail(
seek);const pending=new PendingCalls(seek);const logs=new Logs;const work=h("div",{class:"work",hidden:true},stepper.element,h("div",{class:"journal"},waterfall.
element,detail.element),h("div",{class:"program"},source.element,pending.element,logs.element));function updateAddress(){const href=address("run",{...name,event:chosen,
show:waterfall.mode==="calls"?"":waterfall.mode,find:waterfall.search.value});clearTimeout(addressTimer);addressTimer=setTimeout(()=>signal.aborted||history.replaceState(
null,"",href),addressRestMs)}function show(shown,reveal){if(shown.lastEvent===0)return;const event=current();stepper.show(shown,event);detail.show(shown,event);
pending.show(shown,event);logs.show(shown,event);source.show(shown,event,reveal);waterfall.show(event,reveal)}function adopt(run){const first=!model;model=new Model(
run,model?.trace);work.hidden=model.lastEvent===0;fill(top,heading(model,seek,nextTakeover,report2));if(about.decides)approvals.update([{tenant:run.tenant,run:run.
id,pending:run.pending,heading:calls=>h("h2",{},`${count(calls,"call")} to decide`)}],true);for(const part of[stepper,waterfall,source])part.setRun(model);show(
model,first);return model}setTitle(name.id);bindKeys({ArrowLeft:()=>seek(current()-1),ArrowRight:()=>seek(current()+1),Home:()=>seek(1),End:()=>seek(Infinity),j:()=>model&&
waterfall.move(1),k:()=>model&&waterfall.move(-1),t:nextTakeover,e:nextEffect,"/":()=>waterfall.search.focus()},signal);void poll(signal,text=>{report2(text);if(text&&
!model)fill(top)},async()=>{const run=await get("run",{...name,known:model?.run.hash},signal);const latest=run?adopt(run):model;if(!latest.replay){latest.replay=
await get("replay",{...name,hash:latest.run.hash},signal);fill(top,heading(latest,seek,nextTakeover,report2));show(latest,false)}return latest.run.outcome||!about.
decides?"done":void 0});return h("div",{class:"run"},problem2,top,approvals.element,work)}var storageKey2="fabric-theme";var themes=["auto","light","dark"];function themeButton(){let theme=themes.find(name=>name===localStorage.getItem(storageKey2))??
"auto";const apply=()=>{document.documentElement.dataset.theme=theme;button.textContent=`Theme: ${theme}`};const next=()=>{theme=themes[(themes.indexOf(theme)+1)%
themes.length];localStorage.setItem(storageKey2,theme);apply()};const button=h("button",{class:"quiet",onclick:next});apply();return button}var views={"":listView,run:runView,inbox:inboxView};var countEveryMs=3e3;var forever=new AbortController().signal;function start(about){const main=h("main",{tabindex:-1});
const waiting=h("span",{class:"count"});const links=[h("a",{href:"./"},"Runs"),...about.decides?[h("a",{href:"inbox"},"Inbox",waiting)]:[]];let shown=new AbortController;
function show(){shown.abort();shown=new AbortController;for(const link of links)link.ariaCurrent=link.pathname===location.pathname?"page":null;const view=views[location.
pathname.split("/").at(-1)];fill(main,view({about,query:new URLSearchParams(location.search),signal:shown.signal,go}));main.scrollTop=0;main.focus()}function go(href){
history.pushState(null,"",href);show()}fill(document.body,h("header",{class:"bar"},h("span",{class:"brand"},h("img",{src:"icon.svg",alt:""}),"Fabric"),h("nav",{},
links),h("span",{class:"origin"},about.decides?about.label:`Export ${about.label}`),themeButton(),h("button",{class:"quiet",onclick:showKeys},"Keys")),main);addEventListener(
"popstate",show);document.addEventListener("click",event=>{const link=event.target.closest("a");if(!link||link.download||event.ctrlKey||event.metaKey||event.shiftKey||
event.altKey)return;event.preventDefault();go(link.href)});bindKeys({r:()=>links[0].click(),i:()=>links[1]?.click(),"?":showKeys});show();if(!about.decides)return;
void poll(forever,problem2=>problem2&&fill(waiting),async()=>{const{runs,next}=await getPage("runs",{status:"waiting"},forever);fill(waiting,runs.length>0&&`${runs.
length}${next?"+":""}`)},countEveryMs)}var[problem,report]=problemLine();fill(document.body,problem);void poll(forever,report,async()=>{start(await get("about",
{}));return"done"});
